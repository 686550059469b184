"""The likelihood of tokens under logits."""

from typing import Any

import tensorflow as tf

from fm_gan_tf.data.vocabulary import END, FIRST_WORD


def predicted(ids: tf.Tensor) -> tf.Tensor:
    """1 where a token counts in a likelihood: not padding, and not an unknown word."""
    return tf.cast((ids >= FIRST_WORD) | (ids == END), tf.float32)


@tf.custom_gradient
def _cross_entropy(logits: tf.Tensor, ids: tf.Tensor) -> Any:
    """As TensorFlow's, whose CPU kernel is several times slower."""
    shifted = logits - tf.reduce_max(logits, -1, keepdims=True)
    powers = tf.exp(shifted)
    totals = tf.reduce_sum(powers, -1)

    def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, None]:
        chosen = tf.one_hot(ids, logits.shape[-1])
        return powers * (upstream / totals)[..., None] - chosen * upstream[..., None], None

    nats = tf.math.log(totals) - tf.gather(shifted, ids, batch_dims=ids.shape.rank)
    return nats, gradient


def cross_entropy(logits: tf.Tensor, ids: tf.Tensor, counted: tf.Tensor) -> tf.Tensor:
    """-log P of each token, or 0 where it is not `counted`."""
    return tf.where(counted, _cross_entropy(logits, ids), 0.0)


def surprisal(logits: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
    return cross_entropy(logits, ids, predicted(ids) > 0)
