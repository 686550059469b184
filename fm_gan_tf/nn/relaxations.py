"""Discrete choices, and whole sentences, that a critic's gradient can pass through."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD
from fm_gan_tf.data.vocabulary import END
from fm_gan_tf.nn.layers import WordEmbedding, present, project
from fm_gan_tf.nn.random import Rng


@tf.custom_gradient
def straight_through(hard: tf.Tensor, soft: tf.Tensor) -> Any:
    """The value of `hard`, whose gradient also reaches `soft`.

    Unlike the usual sum, it never reads `soft`, so a graph need not compute that.
    """
    return tf.identity(hard), lambda gradient: (gradient, gradient)


def _inverse_cdf(weights: tf.Tensor, uniform: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The chosen index [...], and how far into its weight the draw fell, in [0, 1)."""
    size = weights.shape[-1]
    # This product with a triangle is a cumulative sum. XLA's own is slow on CPUs.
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


class Embedded(NamedTuple):
    vectors: tf.Tensor  # [batch, time, size]
    present: tf.Tensor  # [batch, time]: 1 up to and including the end token


def embed_tokens(words: WordEmbedding, ids: tf.Tensor) -> Embedded:
    return Embedded(tf.gather(_table(words), ids), present(ids))


def _table(words: WordEmbedding) -> tf.Tensor:
    """W_e, held still, or the generator could win by moving the critic's view of real text."""
    return tf.stop_gradient(words.embedding.value)


def straight_through_tokens(words: WordEmbedding, ids: tf.Tensor, logits: tf.Tensor) -> Embedded:
    """Tokens drawn from `logits`, with the gradient of their expected embeddings."""
    hard = embed_tokens(words, ids)
    expected = project(tf.nn.softmax(logits), _table(words))
    return Embedded(straight_through(hard.vectors, expected), hard.present)


class SoftSentences(NamedTuple):
    embedded: Embedded
    ids: tf.Tensor  # The likeliest tokens, padded after the end.
    memories: Any  # After each step, with time as the first axis.


def soft_argmax(
    words: WordEmbedding,
    step: Callable[[tf.Tensor, Any], tuple[tf.Tensor, Any]],
    memory: Any,
    shape: tuple[int, int],
    temperature: float,
    gumbel: Rng | None = None,
) -> SoftSentences:
    """Eq. 7, each soft word feeding the next step; Gumbel-softmax, given noise.

    `step` maps an embedded word and the memory to the vector that predicts the next word, and
    the next memory.
    """
    batch, length = shape
    table = _table(words)

    def advance(carried: Any, time: tf.Tensor) -> Any:
        last_word, _, memory = carried
        hidden, memory = step(last_word, memory)
        logits = words.logits(hidden)
        if gumbel:
            uniform = gumbel.at(time, length).uniform(logits.shape)
            logits -= tf.math.log(-tf.math.log(tf.maximum(uniform, 1e-20)))
        soft = project(tf.nn.softmax(logits / temperature), table)
        return soft, tf.argmax(logits, -1, tf.int32), memory

    starts = tf.fill([batch], END)
    first = (tf.gather(table, starts), starts, memory)
    soft, ids, memories = tf.scan(advance, tf.range(length), first)
    ids = tf.transpose(ids)
    inside = up_to_end(ids)
    embedded = Embedded(tf.transpose(soft, [1, 0, 2]), tf.cast(inside, tf.float32))
    return SoftSentences(embedded, tf.where(inside, ids, PAD), memories)


def up_to_end(ids: tf.Tensor) -> tf.Tensor:
    """True at each of `ids` [batch, time] that no end token comes before."""
    return tf.cumsum(tf.cast(ids == END, tf.int32), 1, exclusive=True) == 0
