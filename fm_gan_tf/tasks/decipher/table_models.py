"""The Keras models of the table architecture."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf.nn.products import project

_BALANCING_ROUNDS = 3


class TableGenerator(keras.Model):
    """A soft substitution for each phase."""

    def __init__(self, logits: np.ndarray, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.logits = self.add_weight(logits.shape, "zeros", name="logits")
        self.logits.assign(logits)
        self.built = True

    def table(self) -> tf.Tensor:
        """P(output | phase, input), [period, slots + 1, slots + 1]. The edge maps to itself.

        Balancing rows and columns brings it near a permutation, so that no symbol is favoured.
        """
        table = tf.nn.softmax(self.logits)
        for _ in range(_BALANCING_ROUNDS):
            table *= 1.0 / (tf.reduce_sum(table, 1, keepdims=True) + 1e-12)
            table *= 1.0 / tf.reduce_sum(table, 2, keepdims=True)
        edge = tf.one_hot(table.shape[-1], table.shape[-1] + 1)
        return tf.pad(table, [[0, 0], [0, 1], [0, 1]]) + edge[:, None] * edge

    def call(self, phases: tf.Tensor, slots: tf.Tensor) -> tf.Tensor:
        return tf.gather_nd(self.table(), tf.stack([phases, slots], -1))


class WindowExtractor(keras.Model):
    """A gated convolution over two adjacent symbols: tanh(U e1 + b) * tanh(V e2).

    Each factor depends on one symbol, so it is computed once for each symbol and looked up.
    That also makes the feature linear in each one-hot, which suits straight-through gradients.
    """

    def __init__(self, phases: int, symbols: int, hidden: int, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        normal = keras.initializers.RandomNormal
        shape = (phases, symbols, hidden)
        self.embedding = self.add_weight(shape, normal(stddev=0.2), name="embedding")
        self.kernel = self.add_weight(
            (hidden, 2 * width), normal(stddev=hidden**-0.5), name="kernel"
        )
        self.bias = self.add_weight((width,), "zeros", name="bias")
        self.built = True

    def factors(self) -> tf.Tensor:
        """[phases, symbols, 2 * width]: a symbol's factor as the first of two, then as second."""
        bias = tf.concat([self.bias, tf.zeros_like(self.bias)], 0)
        return tf.tanh(project(self.embedding.value, self.kernel) + bias)

    def call(self, factors: tf.Tensor) -> tf.Tensor:
        """[batch, 2, width] to [batch, width]."""
        first, second = tf.unstack(factors, axis=1)
        return first * second
