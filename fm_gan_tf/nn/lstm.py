"""An LSTM layer that can be run over a sentence, or one step at a time."""

import contextlib
import contextvars
import functools
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf.nn.products import matmul, project
from fm_gan_tf.nn.random import shape_of

State = tuple[tf.Tensor, tf.Tensor]  # output and cell


_IMPLEMENTATION = contextvars.ContextVar[str | None]("lstm", default=None)


@contextlib.contextmanager
def implementation(name: str) -> Iterator[None]:
    """How whole sentences are run. All three give the same values.

    - `cpu`: a loop with a hand-written gradient, which is faster there.
    - `keras`: Keras's layer, which uses cuDNN on a GPU. XLA cannot compile cuDNN.
    - `loop`: a plain loop, for XLA on an accelerator. It also stands in for `keras` under
      recurrent dropout, which cuDNN lacks.
    """
    token = _IMPLEMENTATION.set(name)
    try:
        yield
    finally:
        _IMPLEMENTATION.reset(token)


def _gates(sums: tf.Tensor) -> tuple[tf.Tensor, ...]:
    entry, forget, candidate, output = tf.split(sums, 4, -1)
    return tf.sigmoid(entry), tf.sigmoid(forget), tf.tanh(candidate), tf.sigmoid(output)


def _advance(sums: tf.Tensor, cell: tf.Tensor) -> State:
    entry, forget, candidate, output = _gates(sums)
    cell = forget * cell + entry * candidate
    return output * tf.tanh(cell), cell


def _earlier(steps: tf.Tensor) -> tf.Tensor:
    return tf.concat([tf.zeros_like(steps[:1]), steps[:-1]], 0)


def _loop(inputs: tf.Tensor, kernel: tf.Tensor, mask: tf.Tensor) -> tuple[tf.Tensor, ...]:
    """Outputs [time, batch, size], cells and gate sums, from inputs [time, batch, 4 size]."""

    def forward(previous: tuple[tf.Tensor, ...], projected: tf.Tensor) -> tuple[tf.Tensor, ...]:
        sums = projected + matmul(previous[0] * mask, kernel)
        return *_advance(sums, previous[1]), sums

    return tf.scan(forward, inputs, (tf.zeros_like(mask), tf.zeros_like(mask), inputs[0]))


@tf.custom_gradient
def _recur(inputs: tf.Tensor, kernel: tf.Tensor, mask: tf.Tensor) -> Any:
    """The outputs of `_loop`. The gradient is written out, so that the kernel's is one large
    product after the loop rather than a thin one in every step."""
    # Or a persistent tape spends seconds on tracing the loop's own gradient, which is never used.
    inputs, kernel = tf.stop_gradient(inputs), tf.stop_gradient(kernel)
    zeros, (outputs, cells, sums) = tf.zeros_like(mask), _loop(inputs, kernel, mask)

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


@functools.cache
def _stock_layer(input_size: int, size: int) -> keras.layers.LSTM:
    """Its own weights are never used."""
    with tf.init_scope():
        layer = keras.layers.LSTM(size, return_sequences=True, seed=0)
        layer.build((None, None, input_size))
    return layer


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
        chosen = _IMPLEMENTATION.get() or (
            "loop" if tf.config.get_visible_devices("GPU") else "cpu"
        )
        if chosen == "keras" and state_mask is None:
            return self._by_keras(inputs, extra)
        offset = self.bias if extra is None else self.bias + extra
        projected = project(tf.transpose(inputs, [1, 0, 2]), self.kernel) + offset
        mask = tf.ones([shape_of(inputs)[0], self.size]) if state_mask is None else state_mask
        arguments = (projected, tf.convert_to_tensor(self.recurrent), mask)
        outputs = _recur(*arguments) if chosen == "cpu" else _loop(*arguments)[0]
        return tf.transpose(outputs, [1, 0, 2])

    def _by_keras(self, inputs: tf.Tensor, extra: tf.Tensor | None) -> tf.Tensor:
        kernel, *others = (tf.convert_to_tensor(weight) for weight in self.weights)
        if extra is not None:  # as more inputs, which an identity passes to the gates
            inputs = tf.concat([inputs, tf.zeros_like(inputs[..., :1]) + extra[:, None]], -1)
            kernel = tf.concat([kernel, tf.eye(4 * self.size)], 0)
        layer = _stock_layer(inputs.shape[-1], self.size)
        seeds = [variable.value for variable in layer.non_trainable_variables]
        return layer.stateless_call([kernel, *others], seeds, inputs)[0]

    def start(self, batch: Any) -> State:
        return tf.zeros([batch, self.size]), tf.zeros([batch, self.size])

    def step(self, inputs: tf.Tensor, state: State, extra: tf.Tensor | None = None) -> State:
        sums = matmul(inputs, self.kernel) + matmul(state[0], self.recurrent) + self.bias
        return _advance(sums if extra is None else sums + extra, state[1])
