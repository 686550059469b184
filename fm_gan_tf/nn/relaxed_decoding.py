"""Generated sentences as embeddings that a critic's gradient can pass through."""

from typing import Any, NamedTuple

import tensorflow as tf

from fm_gan_tf.data.sentences import PAD
from fm_gan_tf.data.vocabulary import END
from fm_gan_tf.nn.language_model import LanguageModel
from fm_gan_tf.nn.noise import Noise
from fm_gan_tf.nn.products import project
from fm_gan_tf.nn.relaxations import straight_through


class Embedded(NamedTuple):
    vectors: tf.Tensor  # [batch, time, size]
    present: tf.Tensor  # [batch, time]: 1 up to and including the end token


def _table(model: LanguageModel) -> tf.Tensor:
    """W_e, held still, or the generator could win by moving the critic's view of real text."""
    return tf.stop_gradient(model.embedding.value)


def embed_tokens(model: LanguageModel, ids: tf.Tensor) -> Embedded:
    return Embedded(tf.gather(_table(model), ids), tf.cast(ids != PAD, tf.float32))


def through_tokens(model: LanguageModel, ids: tf.Tensor, latent: tf.Tensor | None) -> Embedded:
    """The model's own tokens, with the gradient of their expected embeddings."""
    hard = embed_tokens(model, ids)
    expected = project(tf.nn.softmax(model.logits(model(ids, latent))), _table(model))
    return Embedded(straight_through(hard.vectors, expected), hard.present)


def soft_decode(
    model: LanguageModel,
    shape: tuple[int, int],
    latent: tf.Tensor | None,
    temperature: float,
    gumbel: Noise | None = None,
) -> Embedded:
    """Soft-argmax (Eq. 7), each soft word feeding the next step; Gumbel-softmax, given noise."""
    (batch, length), table = shape, _table(model)

    def advance(carried: Any, time: tf.Tensor) -> Any:
        hidden, memory = model.advance(carried[0], carried[2])
        logits = model.logits(hidden)
        if gumbel:
            uniform = gumbel.at(time, length).uniform(logits.shape)
            logits -= tf.math.log(-tf.math.log(tf.maximum(uniform, 1e-20)))
        words = project(tf.nn.softmax(logits / temperature), table)
        return words, tf.argmax(logits, -1, tf.int32), memory

    starts = tf.fill([batch], END)
    start = (tf.gather(table, starts), starts, model.begin(batch, latent))
    words, ids, _ = tf.scan(advance, tf.range(length), start)
    present = up_to_end(tf.transpose(ids))
    return Embedded(tf.transpose(words, [1, 0, 2]), tf.cast(present, tf.float32))


def up_to_end(ids: tf.Tensor) -> tf.Tensor:
    """True at each of `ids` [batch, time] that no end token comes before."""
    return tf.cumsum(tf.cast(ids == END, tf.int32), 1, exclusive=True) == 0
