"""The sentence feature extractor of Section 3.2 of Chen et al., after Kim (2014)."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from fm_gan_tf.nn.layers import Serializable, delayed, project

WINDOWS = (2, 3, 4, 5)
_LOWEST = -1.0  # No activation gives less, so padding never wins the pooling.


class TextCnn(Serializable, keras.layers.Layer):
    """Convolutions of several widths, then max-over-time pooling."""

    def __init__(self, input_size: int, filters: int, activation: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.input_size = input_size
        self.filters = filters
        self.activation = activation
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

    def convolve(self, recent: Sequence[tf.Tensor]) -> list[tf.Tensor]:
        """Each width's features of the window that ends at `recent[0]`, after `recent[1:]`."""
        features = []
        for size, kernel, bias in zip(WINDOWS, self.kernels, self.biases, strict=True):
            window = tf.concat(recent[:size], -1)
            features.append(self._activate(project(window, kernel.value) + bias))
        return features

    def windows(self, embedded: tf.Tensor) -> list[tf.Tensor]:
        """Each width's features before pooling, [batch, time, filters]."""
        recent = [embedded]
        for _ in range(max(WINDOWS) - 1):
            recent.append(delayed(recent[-1], 1))
        return self.convolve(recent)

    def call(self, inputs: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        """`embedded` [batch, time, input_size] and `present` [batch, time] to [batch, output_size].

        Nothing where `present` is 0 has any effect, so padding tells it nothing.
        """
        embedded, present = inputs
        inside = present[..., None]
        windows = self.windows(embedded * inside)
        pooled = [tf.reduce_max(tf.where(inside > 0, x, _LOWEST), 1) for x in windows]
        return tf.concat(pooled, -1)
