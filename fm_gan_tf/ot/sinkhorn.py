"""Entropic transport (Cuturi 2013), the solver that Chen et al. set IPOT against."""

import math

import tensorflow as tf


def solve(cost: tf.Tensor, epsilon: float, iterations: int) -> tf.Tensor:
    """The plan [..., m, n] between uniform marginals. Gradients pass through the iterations."""
    scores, (m, n) = -cost / epsilon, cost.shape[-2:]

    def iterate(rows: tf.Tensor, columns: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        rows = -math.log(m) - tf.reduce_logsumexp(scores + columns, -1, keepdims=True)
        return rows, -math.log(n) - tf.reduce_logsumexp(scores + rows, -2, keepdims=True)

    start = (tf.zeros_like(cost[..., :1]), tf.zeros_like(cost[..., :1, :]))
    rows, columns = tf.while_loop(lambda *_: True, iterate, start, maximum_iterations=iterations)
    return tf.exp(scores + rows + columns)
