"""An LSTM layer that can be run over a sentence, or one step at a time."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf.nn.noise import shape_of
from fm_gan_tf.nn.products import matmul, project

State = tuple[tf.Tensor, tf.Tensor]  # output and cell


def _gates(sums: tf.Tensor) -> tuple[tf.Tensor, ...]:
    entry, forget, candidate, output = tf.split(sums, 4, -1)
    return tf.sigmoid(entry), tf.sigmoid(forget), tf.tanh(candidate), tf.sigmoid(output)


def _advance(sums: tf.Tensor, cell: tf.Tensor) -> State:
    entry, forget, candidate, output = _gates(sums)
    cell = forget * cell + entry * candidate
    return output * tf.tanh(cell), cell


def _earlier(steps: tf.Tensor) -> tf.Tensor:
    return tf.concat([tf.zeros_like(steps[:1]), steps[:-1]], 0)


@tf.custom_gradient
def _recur(inputs: tf.Tensor, kernel: tf.Tensor, mask: tf.Tensor) -> Any:
    """Outputs [time, batch, size] from projected inputs [time, batch, 4 size].

    The gradient is written out, so that the kernel's is one large product after the loop
    rather than a thin one in every step.
    """
    # Or a persistent tape spends seconds on tracing the loop's own gradient, which is never used.
    inputs, kernel = tf.stop_gradient(inputs), tf.stop_gradient(kernel)
    zeros = tf.zeros_like(mask)

    def forward(previous: tuple[tf.Tensor, ...], projected: tf.Tensor) -> tuple[tf.Tensor, ...]:
        sums = projected + matmul(previous[0] * mask, kernel)
        return *_advance(sums, previous[1]), sums

    outputs, cells, sums = tf.scan(forward, inputs, (zeros, zeros, inputs[0]))

    def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor | None, ...]:
        transposed = tf.transpose(kernel)

        def backward(later: tuple[tf.Tensor, ...], now: tuple[tf.Tensor, ...]) -> Any:
            (later_sums, later_cell), (direct, step_sums, cell, previous_cell) = later, now
            entry, forget, candidate, output = _gates(step_sums)
            d_output, squashed = direct + matmul(later_sums, transposed) * mask, tf.tanh(cell)
            d_cell = later_cell + d_output * output * (1 - squashed * squashed)
            d_gates = [
                d_cell * candidate * entry * (1 - entry),
                d_cell * previous_cell * forget * (1 - forget),
                d_cell * entry * (1 - candidate * candidate),
                d_output * squashed * output * (1 - output),
            ]
            return tf.concat(d_gates, -1), d_cell * forget

        steps = (tf.convert_to_tensor(upstream), sums, cells, _earlier(cells))
        d_sums, _ = tf.scan(backward, steps, (tf.zeros_like(sums[0]), zeros), reverse=True)
        seen = tf.reshape(_earlier(outputs) * mask, [-1, kernel.shape[0]])
        d_kernel = matmul(seen, tf.reshape(d_sums, [-1, kernel.shape[1]]), transpose_a=True)
        return d_sums, d_kernel, None

    return outputs, gradient


class Lstm(keras.layers.Layer):
    """Weights are laid out as in Keras's LSTM. `extra` [batch, 4 size] joins every step's sums."""

    def __init__(self, input_size: int, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size = size
        self.kernel = self.add_weight((input_size, 4 * size), "glorot_uniform", name="kernel")
        self.recurrent = self.add_weight((size, 4 * size), "glorot_uniform", name="recurrent")
        self.bias = self.add_weight((4 * size,), "zeros", name="bias")
        self.bias.assign(np.repeat([0.0, 1.0, 0.0, 0.0], size))
        self.built = True

    def call(
        self, inputs: tf.Tensor, extra: tf.Tensor | None = None, state_mask: tf.Tensor | None = None
    ) -> tf.Tensor:
        """[batch, time, input_size] to [batch, time, size]."""
        offset = self.bias if extra is None else self.bias + extra
        projected = project(tf.transpose(inputs, [1, 0, 2]), self.kernel) + offset
        mask = tf.ones([shape_of(inputs)[0], self.size]) if state_mask is None else state_mask
        outputs = _recur(projected, tf.convert_to_tensor(self.recurrent), mask)
        return tf.transpose(outputs, [1, 0, 2])

    def start(self, batch: Any) -> State:
        return tf.zeros([batch, self.size]), tf.zeros([batch, self.size])

    def step(self, inputs: tf.Tensor, state: State, extra: tf.Tensor | None = None) -> State:
        sums = matmul(inputs, self.kernel) + matmul(state[0], self.recurrent) + self.bias
        return _advance(sums if extra is None else sums + extra, state[1])
