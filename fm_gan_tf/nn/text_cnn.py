"""The sentence feature extractor of Section 3.2 of Chen et al., after Kim (2014)."""

from typing import Any

import keras
import tensorflow as tf

from fm_gan_tf.nn.products import project
from fm_gan_tf.nn.serialization import Serializable

WINDOWS = (2, 3, 4, 5)


class TextCnn(Serializable, keras.layers.Layer):
    """Convolutions of several widths, then max-over-time pooling."""

    def __init__(self, input_size: int, filters: int, activation: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.input_size, self.filters, self.activation = input_size, filters, activation
        self.output_size = len(WINDOWS) * filters
        width = 2 * filters if activation == "gated" else filters
        self.kernels = [
            self.add_weight((n * input_size, width), name=f"kernel{n}") for n in WINDOWS
        ]
        self.biases = [self.add_weight((width,), "zeros", name=f"bias{n}") for n in WINDOWS]
        self.built = True

    def _activate(self, sums: tf.Tensor) -> tf.Tensor:
        if self.activation == "gated":
            first, second = tf.split(tf.tanh(sums), 2, -1)
            return first * second
        return tf.nn.relu(sums) if self.activation == "relu" else tf.tanh(sums)

    def call(self, inputs: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        """`embedded` [batch, time, input_size] and `present` [batch, time] to [batch, output_size].

        Nothing where `present` is 0 has any effect, so padding tells it nothing.
        """
        embedded, present = inputs
        inside = present[..., None]
        embedded = embedded * inside
        delayed = [embedded]
        for _ in range(max(WINDOWS) - 1):
            delayed.append(tf.pad(delayed[-1][:, :-1], [[0, 0], [1, 0], [0, 0]]))
        pooled = []
        for size, kernel, bias in zip(WINDOWS, self.kernels, self.biases, strict=True):
            features = self._activate(project(tf.concat(delayed[:size], -1), kernel.value) + bias)
            pooled.append(tf.reduce_max(tf.where(inside > 0, features, -1.0), 1))
        return tf.concat(pooled, -1)
