"""A table of substitutions, and the extractor that judges two symbols at a time."""

import functools
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf.nn.layers import Linear, Serializable, project
from fm_gan_tf.nn.random import shape_of
from fm_gan_tf.ot.ipot import scale_to_marginals

_BALANCING_ROUNDS = 3


def balanced(logits: tf.Tensor) -> tf.Tensor:
    """Probabilities [..., n, n] near a permutation, so that no output symbol is favoured."""
    table = tf.nn.softmax(logits)
    ones = tf.ones_like(table[..., :1, :])
    _, sigma = scale_to_marginals(table, 1.0, ones, ones, _BALANCING_ROUNDS, guard=1e-12)
    table *= sigma
    return table * (1.0 / tf.reduce_sum(table, -1, keepdims=True))


class TableGenerator(Serializable, keras.Model):
    """A substitution for each phase: ids [batch, time] to logits [batch, time, output_symbols]."""

    signature = tf.TensorSpec([None, None], tf.int32, "ids")

    def __init__(self, period: int, symbols: int, output_symbols: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.period = period
        self.symbols = symbols
        self.output_symbols = output_symbols
        self.table = Linear(self.name, "logits", (period, symbols, output_symbols), "zeros")
        self.built = True

    @classmethod
    def of(cls, logits: np.ndarray, name: str) -> Self:
        model = cls(*logits.shape, name=name)
        model.table.kernel.assign(logits)
        return model

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        rows = tf.range(shape_of(ids)[1]) % self.period * self.symbols + tf.cast(ids, tf.int32)
        return tf.gather(tf.reshape(self.table.kernel.value, [-1, self.output_symbols]), rows)


class WindowExtractor(Serializable, keras.layers.Layer):
    """A gated convolution over adjacent symbols: tanh(U e1 + b) * tanh(V e2) * ...

    Each factor depends on one symbol, so it is computed once for each symbol and looked up.
    That also makes the feature linear in each one-hot, which suits straight-through gradients.
    """

    def __init__(
        self, phases: int, symbols: int, hidden: int, width: int, window: int = 2, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.phases = phases
        self.symbols = symbols
        self.hidden = hidden
        self.width = width
        self.window = window
        normal = keras.initializers.RandomNormal
        shape = (phases, symbols, hidden)
        self.embedding = self.add_weight(shape, normal(stddev=0.2), name="embedding")
        self.kernel = self.add_weight(
            (hidden, window * width), normal(stddev=hidden**-0.5), name="kernel"
        )
        self.bias = self.add_weight((width,), "zeros", name="bias")
        self.built = True

    def factors(self) -> tf.Tensor:
        """[phases, symbols, window * width]: a symbol's factor at each place in a window."""
        bias = tf.pad(self.bias, [[0, (self.window - 1) * self.width]])
        return tf.tanh(project(self.embedding.value, self.kernel) + bias)

    def call(self, factors: tf.Tensor) -> tf.Tensor:
        """The factors of each window, [batch, window, width], to [batch, width]."""
        return functools.reduce(tf.multiply, tf.unstack(factors, axis=1))
