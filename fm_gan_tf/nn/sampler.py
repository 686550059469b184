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


@dataclasses.dataclass(frozen=True)
class Decoding:
    """Temperature applies first, then top-k, then top-p. Words tied at a cut-off are all kept."""

    temperature: Any = 1.0  # may be a tensor, so that a sweep compiles once; 0 is greedy
    top_k: int = 0
    top_p: float = 1.0

    def weights(self, logits: tf.Tensor) -> tf.Tensor:
        """Unnormalised probabilities."""
        gaps = logits - tf.reduce_max(logits, -1, keepdims=True)
        weights = tf.exp(gaps * (1.0 / tf.maximum(self.temperature, 1e-20)))
        if self.top_k or self.top_p < 1:
            ranked = tf.math.top_k(gaps, min(self.top_k or gaps.shape[-1], gaps.shape[-1])).values
            mass = tf.nn.softmax(ranked / tf.maximum(self.temperature, 1e-20))
            needed = tf.cumsum(mass, -1, exclusive=True) < (self.top_p if self.top_p < 1 else 2.0)
            least = tf.reduce_min(tf.where(needed, ranked, 0.0), -1, keepdims=True)
            weights = tf.where(gaps >= least, weights, 0.0)
        return weights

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
) -> tf.Tensor:
    """Token ids [batch, length], padded after the end token, from `uniform` [batch, length].

    `drop_finished` shrinks the batch as sentences end, which is faster but which XLA cannot
    compile. `prefixes` [batch, length] fixes every token where it is not padding.
    """
    batch, length = shape_of(uniform)

    def unfinished(time: tf.Tensor, last: tf.Tensor, *_: Any) -> tf.Tensor:
        return (time < length) & tf.reduce_any(last != PAD)

    def advance(time: tf.Tensor, last: tf.Tensor, rows: tf.Tensor, memory: Any, out: Any) -> Any:
        logits, memory = step(last, memory)
        ids = decoding.choose(logits, tf.gather(uniform[:, time], rows))
        if prefixes is not None:
            given = tf.gather(prefixes[:, time], rows)
            ids = tf.where(given == PAD, ids, given)
        ids = tf.where(last == PAD, PAD, ids)
        out += tf.scatter_nd(rows[:, None], ids, [batch])[:, None] * tf.one_hot(time, length, 1, 0)
        going = (tf.where(ids == END, PAD, ids), rows, memory)
        if drop_finished:
            alive = tf.where(going[0] != PAD)[:, 0]
            going = tf.nest.map_structure(lambda x: tf.gather(x, alive), going)
        return time + 1, *going, out

    going = (tf.fill([batch], END), tf.range(batch), memory)
    start = (tf.constant(0), *going, tf.zeros([batch, length], tf.int32))
    shapes = None
    if drop_finished:
        loose = tf.nest.map_structure(lambda x: tf.TensorShape([None, *x.shape[1:]]), going)
        shapes = (start[0].shape, *loose, start[-1].shape)
    return tf.while_loop(unfinished, advance, start, shapes, maximum_iterations=length)[-1]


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
