"""Ground costs between sets of feature vectors."""

import tensorflow as tf


def cosine_cost(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    """The cost of Eq. 3: [..., m, d] and [..., n, d] to [..., m, n].

    A zero vector is at distance 1 from everything.
    """
    left, right = tf.math.l2_normalize(left, -1), tf.math.l2_normalize(right, -1)
    return 1.0 - tf.matmul(left, right, transpose_b=True)
