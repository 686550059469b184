"""Ground costs between sets of feature vectors: [..., m, d] and [..., n, d] to [..., m, n]."""

import tensorflow as tf


def _unit_length(features: tf.Tensor) -> tf.Tensor:
    # Dividing by the largest entry first keeps the squares within a float's range.
    size = tf.stop_gradient(tf.reduce_max(tf.abs(features), -1, keepdims=True))
    return tf.math.l2_normalize(features / tf.where(size > 0, size, tf.ones_like(size)), -1)


def cosine_cost(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    """The cost of Eq. 3. A zero vector is at distance 1 from all."""
    return 1.0 - tf.matmul(_unit_length(left), _unit_length(right), transpose_b=True)


def squared_euclidean_cost(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    # Far from the origin, the expanded square would cancel all its digits.
    centre = tf.stop_gradient(tf.reduce_mean(left, -2, keepdims=True))
    left, right = left - centre, right - centre
    squares = tf.reduce_sum(left**2, -1)[..., :, None] + tf.reduce_sum(right**2, -1)[..., None, :]
    return tf.maximum(squares - 2 * tf.matmul(left, right, transpose_b=True), 0)


COSTS = {"cosine": cosine_cost, "sqeuclidean": squared_euclidean_cost}
