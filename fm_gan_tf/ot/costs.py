"""Ground costs between sets of feature vectors: [..., m, d] and [..., n, d] to [..., m, n]."""

import tensorflow as tf


def cosine_cost(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    """The cost of Eq. 3, for lengths from 1e-6 to 1e19. A zero vector is at distance 1 from all."""
    left, right = tf.math.l2_normalize(left, -1), tf.math.l2_normalize(right, -1)
    return 1.0 - tf.matmul(left, right, transpose_b=True)


def of_ordinary_length(features: tf.Tensor) -> tf.Tensor:
    """Rescales the vectors that are too short or too long for `cosine_cost`.

    Training does without it: XLA would round the step differently, and change stored runs.
    """
    size = tf.stop_gradient(tf.reduce_max(tf.abs(features), -1, keepdims=True))
    extreme = (size > 0) & ((size < 1e-6) | (size > 1e10))
    return features / tf.where(extreme, size, tf.ones_like(size))


def squared_euclidean_cost(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    # Far from the origin, the expanded square would cancel all its digits.
    centre = tf.stop_gradient(tf.reduce_mean(left, -2, keepdims=True))
    left, right = left - centre, right - centre
    squares = tf.reduce_sum(left**2, -1)[..., :, None] + tf.reduce_sum(right**2, -1)[..., None, :]
    return tf.maximum(squares - 2 * tf.matmul(left, right, transpose_b=True), 0)


COSTS = {
    "cosine": lambda left, right: cosine_cost(*map(of_ordinary_length, (left, right))),
    "sqeuclidean": squared_euclidean_cost,
}
