"""Discrete choices that gradients can pass through."""

import math
from typing import Any

import numpy as np
import tensorflow as tf


@tf.custom_gradient
def straight_through(hard: tf.Tensor, soft: tf.Tensor) -> Any:
    """The value of `hard`, whose gradient also reaches `soft`.

    Unlike the usual sum, it never reads `soft`, so a graph need not compute that.
    """
    return tf.identity(hard), lambda gradient: (gradient, gradient)


def _inverse_cdf(weights: tf.Tensor, uniform: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The chosen index [...], and how far into its weight the draw fell, in [0, 1)."""
    size = weights.shape[-1]
    # A product with a triangle, because XLA's cumulative sum is slow on CPUs.
    totals = tf.tensordot(weights, np.triu(np.ones((size, size), np.float32)), 1)
    target = tf.minimum(uniform, 1 - 1e-6)[..., None] * totals[..., -1:]
    passed = totals <= target
    index = tf.minimum(tf.reduce_sum(tf.cast(passed, tf.int32), -1), size - 1)
    lower = tf.reduce_max(tf.where(passed, totals, 0.0), -1)
    upper = tf.reduce_min(tf.where(passed, totals[..., -1:], totals), -1)
    return index, tf.math.divide_no_nan(target[..., 0] - lower, upper - lower)


def sample_rows(probabilities: tf.Tensor, rows: tf.Tensor, uniform: tf.Tensor) -> tf.Tensor:
    """Samples a column from each of the given `rows` [...] of `probabilities` [r, n].

    It picks a block of about sqrt(n) columns and then a column in it, so a draw reads two
    short vectors, not a whole row.
    """
    size = probabilities.shape[-1]
    width = math.ceil(math.sqrt(size))
    count = math.ceil(size / width)
    padded = tf.pad(tf.stop_gradient(probabilities), [[0, 0], [0, count * width - size]])
    blocks = tf.reshape(padded, [-1, width])
    masses = tf.reshape(tf.reduce_sum(blocks, -1), [-1, count])
    block, remainder = _inverse_cdf(tf.gather(masses, rows), uniform)
    offset, _ = _inverse_cdf(tf.gather(blocks, rows * count + block), remainder)
    return tf.minimum(block * width + offset, size - 1)
