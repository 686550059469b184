"""Sampling and beam search. They take a step function, so they serve every generator."""

import dataclasses
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from fm_gan_tf.data.sentences import PAD
from fm_gan_tf.data.vocabulary import END
from fm_gan_tf.nn.layers import IMPOSSIBLE
from fm_gan_tf.nn.random import shape_of
from fm_gan_tf.nn.relaxations import sample_rows

# Maps the last tokens [batch] and a nest of tensors to logits [batch, symbols] and the next nest.
Step = Callable[[tf.Tensor, Any], tuple[tf.Tensor, Any]]
_COLDEST = 1e-20  # It stands in for a temperature of 0 that is given as a tensor.


@dataclasses.dataclass(frozen=True)
class Decoding:
    """Temperature applies first, then top-k, then top-p. Words tied at a cut-off are all kept."""

    temperature: Any = 1.0  # 0 is greedy. It may be a tensor, so that a sweep compiles once.
    top_k: int = 0
    top_p: float = 1.0

    def weights(self, logits: tf.Tensor) -> tf.Tensor:
        """Unnormalised probabilities."""
        temperature = tf.maximum(self.temperature, _COLDEST)
        gaps = logits - tf.reduce_max(logits, -1, keepdims=True)
        weights = tf.exp(gaps * (1.0 / temperature))
        if not self.top_k and self.top_p >= 1:
            return weights
        symbols = gaps.shape[-1]
        ranked = tf.math.top_k(gaps, min(self.top_k or symbols, symbols)).values
        if self.top_p < 1:
            mass_before = tf.cumsum(tf.nn.softmax(ranked / temperature), -1, exclusive=True)
            ranked = tf.where(mass_before < self.top_p, ranked, 0.0)  # The best word's gap is 0.
        least = tf.reduce_min(ranked, -1, keepdims=True)
        return tf.where(gaps >= least, weights, 0.0)

    def choose(self, logits: tf.Tensor, uniform: tf.Tensor) -> tf.Tensor:
        if isinstance(self.temperature, float) and self.temperature == 0:
            return tf.argmax(logits, -1, tf.int32)
        return sample_rows(self.weights(logits), tf.range(shape_of(logits)[0]), uniform)


def sample(
    step: Step,
    memory: Any,
    uniform: tf.Tensor,
    decoding: Decoding,
    *,
    drop_finished: bool = False,
    prefixes: tf.Tensor | None = None,
    min_length: Any = None,
) -> tf.Tensor:
    """Token ids [batch, length], padded after the end token, from `uniform` [batch, length].

    `drop_finished` shrinks the batch as sentences end, which is faster but which XLA cannot
    compile. `prefixes` [batch, length] fixes every token where it is not padding. No
    sentence ends before it has `min_length` tokens.
    """
    batch, length = shape_of(uniform)

    def unfinished(time: tf.Tensor, last: tf.Tensor, *_: Any) -> tf.Tensor:
        return (time < length) & tf.reduce_any(last != PAD)

    # `last` is padding for a sentence that has ended. `rows` are the sentences' places in `out`.
    def advance(time: tf.Tensor, last: tf.Tensor, rows: tf.Tensor, memory: Any, out: Any) -> Any:
        logits, memory = step(last, memory)
        if min_length is not None:
            no_end = tf.one_hot(END, logits.shape[-1], IMPOSSIBLE, 0.0)
            logits += tf.where(time < min_length, no_end, 0.0)
        ids = decoding.choose(logits, tf.gather(uniform[:, time], rows))
        if prefixes is not None:
            given = tf.gather(prefixes[:, time], rows)
            ids = tf.where(given == PAD, ids, given)
        ids = tf.where(last == PAD, PAD, ids)
        out += _as_column(tf.scatter_nd(rows[:, None], ids, [batch]), time, length)
        last = tf.where(ids == END, PAD, ids)
        if drop_finished:
            last, rows, memory = _rows_of((last, rows, memory), tf.where(last != PAD)[:, 0])
        return time + 1, last, rows, memory, out

    time = tf.constant(0)
    by_sentence = (tf.fill([batch], END), tf.range(batch), memory)
    out = tf.zeros([batch, length], tf.int32)
    shapes = None
    if drop_finished:
        shapes = (time.shape, *_of_any_batch(by_sentence), out.shape)
    start = (time, *by_sentence, out)
    return tf.while_loop(unfinished, advance, start, shapes, maximum_iterations=length)[-1]


def beam_search(step: Step, memory: Any, shape: tuple[Any, int], beams: int) -> tf.Tensor:
    """Token ids of `shape`, [batch, length]: of the beams, the likeliest for its length."""
    batch, length = shape

    def unfinished(time: tf.Tensor, last: tf.Tensor, *_: Any) -> tf.Tensor:
        return (time < length) & tf.reduce_any(last != PAD)

    # Each row is a beam, and `totals` are their log probabilities.
    def advance(time: tf.Tensor, last: tf.Tensor, totals: tf.Tensor, memory: Any, out: Any) -> Any:
        logits, memory = step(last, memory)
        symbols = logits.shape[-1]
        only_padding = tf.one_hot(PAD, symbols, 0.0, IMPOSSIBLE)
        logs = tf.where(last[:, None] == PAD, only_padding, tf.nn.log_softmax(logits))
        candidates = tf.reshape(totals[:, None] + logs, [batch, beams * symbols])
        best = tf.math.top_k(candidates, beams)
        first_beams = beams * tf.range(batch)[:, None]
        parents = tf.reshape(best.indices // symbols + first_beams, [-1])
        ids = tf.reshape(best.indices % symbols, [-1])
        memory, out = _rows_of((memory, out), parents)
        out += _as_column(ids, time, length)
        last = tf.where(ids == END, PAD, ids)
        return time + 1, last, tf.reshape(best.values, [-1]), memory, out

    # The beams all start alike, so only the first may be continued.
    totals = tf.tile(tf.one_hot(0, beams, 0.0, IMPOSSIBLE), [batch])
    memory = tf.nest.map_structure(lambda x: tf.repeat(x, beams, 0), memory)
    out = tf.zeros([batch * beams, length], tf.int32)
    time = tf.constant(0)
    by_beam = (tf.fill([batch * beams], END), totals, memory, out)
    shapes = (time.shape, *_of_any_batch(by_beam))
    _, _, totals, _, out = tf.while_loop(unfinished, advance, (time, *by_beam), shapes)
    # The beams are compared by their mean for a token, or the empty sentence would often win.
    means = totals / tf.maximum(tf.math.count_nonzero(out, 1, dtype=totals.dtype), 1)
    winners = tf.argmax(tf.reshape(means, [batch, beams]), -1)
    return tf.gather(tf.reshape(out, [batch, beams, length]), winners, batch_dims=1)


def _as_column(ids: tf.Tensor, time: tf.Tensor, length: Any) -> tf.Tensor:
    """[batch, length]: `ids` at `time`, and zero elsewhere."""
    return ids[:, None] * tf.one_hot(time, length, 1, 0)


def _rows_of(tensors: Any, rows: tf.Tensor) -> Any:
    return tf.nest.map_structure(lambda x: tf.gather(x, rows), tensors)


def _of_any_batch(tensors: Any) -> Any:
    return tf.nest.map_structure(lambda x: tf.TensorShape([None, *x.shape[1:]]), tensors)
