"""An LSTM layer that can be run over a sentence, or one step at a time."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf.nn.layers import matmul, project
from fm_gan_tf.nn.random import shape_of

State = tuple[tf.Tensor, tf.Tensor]  # The output, and the cell.


def _advance(sums: tf.Tensor, cell: tf.Tensor) -> State:
    entry, forget, candidate, output = tf.split(sums, 4, -1)
    cell = tf.sigmoid(forget) * cell + tf.sigmoid(entry) * tf.tanh(candidate)
    return tf.sigmoid(output) * tf.tanh(cell), cell


class Lstm(keras.layers.Layer):
    """Weights are laid out as in Keras's LSTM. `extra` [batch, 4 size] joins every step's sums."""

    def __init__(self, input_size: int, size: int, **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)
        self.size = size
        self.kernel = self.add_weight((input_size, 4 * size), "glorot_uniform", name="kernel")
        self.recurrent = self.add_weight((size, 4 * size), "glorot_uniform", name="recurrent")
        self.bias = self.add_weight((4 * size,), "zeros", name="bias")
        self.bias.assign(np.repeat([0.0, 1.0, 0.0, 0.0], size))  # The forget gate starts open.
        self.built = True

    def call(
        self, inputs: tf.Tensor, extra: tf.Tensor | None = None, state_mask: tf.Tensor | None = None
    ) -> tf.Tensor:
        """[batch, time, input_size] to [batch, time, size]."""
        offset = self.bias if extra is None else self.bias + extra
        projected = project(tf.transpose(inputs, [1, 0, 2]), self.kernel) + offset
        kernel = tf.convert_to_tensor(self.recurrent)

        def advance(state: State, sums: tf.Tensor) -> State:
            output, cell = state
            if state_mask is not None:
                output = output * state_mask
            return _advance(sums + matmul(output, kernel), cell)

        outputs, _ = tf.scan(advance, projected, self.start(shape_of(inputs)[0]))
        return tf.transpose(outputs, [1, 0, 2])

    def start(self, batch: Any) -> State:
        return tf.zeros([batch, self.size]), tf.zeros([batch, self.size])

    def step(self, inputs: tf.Tensor, state: State, extra: tf.Tensor | None = None) -> State:
        output, cell = state
        sums = matmul(inputs, self.kernel) + matmul(output, self.recurrent) + self.bias
        if extra is not None:
            sums += extra
        return _advance(sums, cell)
