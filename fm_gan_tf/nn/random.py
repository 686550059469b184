"""Stateless randomness, so that a resumed or distributed run draws what a plain one does."""

import dataclasses
import functools
import zlib
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

_BITS = 23  # The length of a float32's fraction.


@dataclasses.dataclass(frozen=True)
class Rng:
    """A random number generator with no state, keyed on seed, draw number and name.

    The first axis of every shape is the batch. Each replica takes its rows of the noise for
    the global batch, so an example meets the same noise at any replica count.
    """

    seed: int
    draw: Any = 0
    replica: Any = 0
    replicas: int = 1

    def named(self, name: str) -> "Rng":
        """An independent one. Two draws from one generator are equal, so name each."""
        return dataclasses.replace(self, seed=zlib.crc32(f"{self.seed}/{name}".encode()))

    def at(self, time: Any, length: int) -> "Rng":
        """An independent one for each turn of a loop of `length` turns."""
        return dataclasses.replace(self, draw=self.draw * length + time)

    def shared(self) -> "Rng":
        """The same one, for tensors that every replica holds whole."""
        return Rng(self.seed, self.draw)

    @property
    def key(self) -> tf.Tensor:
        return tf.stack([tf.constant(self.seed % 2**31), tf.cast(self.draw, tf.int32)])

    def _rows(self, sampler: Any, shape: Sequence[Any]) -> tf.Tensor:
        if self.replicas == 1:
            return sampler(shape, self.key, alg="philox")
        return sampler([self.replicas, *shape], self.key, alg="philox")[self.replica]

    def uniform(self, shape: Sequence[Any]) -> tf.Tensor:
        """In [0, 1). We turn bits into floats ourselves, as XLA and TensorFlow differ there."""
        draw = functools.partial(
            tf.random.stateless_uniform, minval=None, maxval=None, dtype=tf.uint32
        )
        bits = tf.bitwise.right_shift(self._rows(draw, shape), 32 - _BITS)
        return tf.cast(bits, tf.float32) * 2.0**-_BITS

    def normal(self, shape: Sequence[Any]) -> tf.Tensor:
        half_a_step = 0.5 * 2.0**-_BITS  # It keeps 0, whose quantile is infinite, out.
        return tf.math.ndtri(self.uniform(shape) + half_a_step)

    def for_tokens(self, ids: tf.Tensor) -> tf.Tensor:
        """Uniform noise like `ids`, [batch, time]. Time is drawn first, so padding moves none."""
        batch, time = shape_of(ids)
        of_all_replicas = self.shared().uniform([time, self.replicas, batch])
        return tf.transpose(of_all_replicas[:, self.replica])

    def integers(self, shape: Sequence[Any], below: int) -> tf.Tensor:
        draw = functools.partial(
            tf.random.stateless_uniform, minval=0, maxval=below, dtype=tf.int32
        )
        return self._rows(draw, shape)

    def dropout_mask(self, shape: Sequence[Any], rate: float) -> tf.Tensor:
        return tf.cast(self.uniform(shape) >= rate, tf.float32) / (1.0 - rate)


def shape_of(tensor: tf.Tensor) -> list[Any]:
    """Each dimension as a number where it is known, and as a tensor where it is not."""
    return [tf.shape(tensor)[i] if size is None else size for i, size in enumerate(tensor.shape)]
