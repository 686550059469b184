"""Entropic transport (Cuturi 2013), the solver that Chen et al. set IPOT against."""

import math

import tensorflow as tf

from fm_gan_tf.ot.ipot import scale_logs_to_marginals


def solve(cost: tf.Tensor, epsilon: float, iterations: int) -> tf.Tensor:
    """The plan [..., m, n] between uniform marginals. Gradients pass through the iterations."""
    m, n = cost.shape[-2:]
    kernel = -cost / epsilon
    sigma = tf.zeros_like(cost[..., :1, :])
    delta, sigma = scale_logs_to_marginals(kernel, -math.log(m), -math.log(n), sigma, iterations)
    return tf.exp(kernel + delta + sigma)
