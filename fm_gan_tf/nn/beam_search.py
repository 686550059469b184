"""Beam search, over the same step function as the sampler."""

from typing import Any

import tensorflow as tf

from fm_gan_tf.data.sentences import PAD
from fm_gan_tf.data.vocabulary import END
from fm_gan_tf.nn.layers import IMPOSSIBLE
from fm_gan_tf.nn.sampler import Step


def beam_search(step: Step, memory: Any, shape: tuple[Any, int], beams: int) -> tf.Tensor:
    """Token ids of `shape`, [batch, length]: of the beams, the likeliest for its length."""
    batch, length = shape

    def unfinished(time: tf.Tensor, last: tf.Tensor, *_: Any) -> tf.Tensor:
        return (time < length) & tf.reduce_any(last != PAD)

    def advance(time: tf.Tensor, last: tf.Tensor, totals: tf.Tensor, memory: Any, out: Any) -> Any:
        logits, memory = step(last, memory)
        symbols = logits.shape[-1]
        only_padding = tf.one_hot(PAD, symbols, 0.0, IMPOSSIBLE)
        logs = tf.where(last[:, None] == PAD, only_padding, tf.nn.log_softmax(logits))
        best = tf.math.top_k(tf.reshape(totals[:, None] + logs, [batch, beams * symbols]), beams)
        parents = tf.reshape(best.indices // symbols + beams * tf.range(batch)[:, None], [-1])
        ids = tf.reshape(best.indices % symbols, [-1])
        memory, out = tf.nest.map_structure(lambda x: tf.gather(x, parents), (memory, out))
        out += ids[:, None] * tf.one_hot(time, length, 1, 0)
        return time + 1, tf.where(ids == END, PAD, ids), tf.reshape(best.values, [-1]), memory, out

    totals = tf.tile(tf.one_hot(0, beams, 0.0, IMPOSSIBLE), [batch])
    memory = tf.nest.map_structure(lambda x: tf.repeat(x, beams, 0), memory)
    going = (
        tf.fill([batch * beams], END),
        totals,
        memory,
        tf.zeros([batch * beams, length], tf.int32),
    )
    loose = tf.nest.map_structure(lambda x: tf.TensorShape([None, *x.shape[1:]]), going)
    _, _, totals, _, out = tf.while_loop(
        unfinished, advance, (tf.constant(0), *going), (tf.TensorShape([]), *loose)
    )
    # For a token, or the empty sentence would often win.
    means = totals / tf.maximum(tf.math.count_nonzero(out, 1, dtype=totals.dtype), 1)
    winners = tf.argmax(tf.reshape(means, [batch, beams]), -1)
    return tf.gather(tf.reshape(out, [batch, beams, length]), winners, batch_dims=1)
