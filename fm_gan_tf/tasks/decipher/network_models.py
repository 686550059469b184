"""CipherGAN's generator and discriminator in Keras."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf.nn.noise import Noise, shape_of
from fm_gan_tf.nn.products import product, project
from fm_gan_tf.tasks.decipher.settings import NetworkSettings


def strided_convolution(inputs: tf.Tensor, kernel: tf.Tensor, stride: int) -> tf.Tensor:
    """`tf.nn.conv1d` with SAME padding, less the products that only ever meet padding."""
    (width, _, channels), length = kernel.shape, inputs.shape[1]
    outputs = -(-length // stride)
    left = max((outputs - 1) * stride + width - length, 0) // 2
    if length > width:
        return product(tf.nn.conv1d, inputs, kernel, stride=stride, padding="SAME")
    # Most of the kernel overhangs so short an input: one product for each output is less work.
    columns = []
    for start in range(-left, outputs * stride - left, stride):
        first, last = max(start, 0), min(start + width, length)
        window = tf.reshape(inputs[:, first:last], [-1, (last - first) * inputs.shape[-1]])
        weights = tf.reshape(kernel[first - start : last - start], [-1, channels])
        columns.append(project(window, weights))
    return tf.stack(columns, 1)


class Convolution(keras.layers.Layer):
    """A convolution, then CipherGAN's normalisation over time and channels together."""

    def __init__(
        self, shape: tuple[int, int, int], stride: int, epsilon: float | None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.stride, self.epsilon = stride, epsilon
        initializer = keras.initializers.TruncatedNormal(stddev=0.02)
        self.kernel = self.add_weight(shape, initializer, name="kernel")
        self.bias = self.add_weight(shape[-1:], "zeros", name="bias")
        if epsilon is not None:
            self.scale = self.add_weight(shape[-1:], "ones", name="scale")
            self.offset = self.add_weight(shape[-1:], "zeros", name="offset")
        self.built = True

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        if self.kernel.shape[0] == self.stride == 1:
            return self.finish(project(inputs, self.kernel[0]))
        return self.finish(strided_convolution(inputs, self.kernel.value, self.stride))

    def finish(self, products: tf.Tensor) -> tf.Tensor:
        outputs = products + self.bias
        if self.epsilon is None:
            return outputs
        centred = outputs - tf.reduce_mean(outputs, [1, 2], keepdims=True)
        variance = tf.reduce_mean(tf.square(centred), [1, 2], keepdims=True)
        return centred * (tf.math.rsqrt(variance + self.epsilon) * self.scale) + self.offset


class Timing(keras.layers.Layer):
    """Marks positions with learned vectors beside the input, or sinusoids added to it."""

    def __init__(self, settings: NetworkSettings, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        length, hidden = settings.network_length, settings.hidden_size
        self.beside = settings.timing_type == "concat"
        self.output_width = 2 * hidden if self.beside else hidden
        if self.beside:
            normal = keras.initializers.RandomNormal(stddev=1.0)
            self.signal = self.add_weight((length, hidden), normal, name="timing")
        else:
            angles = np.arange(length)[:, None] / 10_000 ** (np.arange(hidden) / hidden)
            waves = np.where(np.arange(hidden) % 2, np.cos(angles), np.sin(angles))
            self.signal = (waves * (settings.timing_type == "transformer")).astype(np.float32)
        self.built = True

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        if self.beside:
            return tf.concat([inputs, tf.broadcast_to(self.signal, shape_of(inputs))], -1)
        return inputs + self.signal


class Generator(keras.Model):
    """Maps distributions over symbols [batch, length, symbols] to those of the other side."""

    def __init__(self, settings: NetworkSettings, symbols: int, name: str) -> None:
        super().__init__(name=name)

        def layer(part: str, inputs: int, outputs: int) -> Convolution:
            return Convolution((1, inputs, outputs), 1, 1e-5, name=f"{name}-{part}")

        narrow, wide = settings.generator_filters, 4 * settings.generator_filters
        self.timing = Timing(settings, name=name)
        self.first = layer("c1", self.timing.output_width, narrow)
        self.widening = [layer("c2", narrow, 2 * narrow), layer("c3", 2 * narrow, wide)]
        self.blocks = [
            [layer(f"r{i}-c1", wide, wide), layer(f"r{i}-c2", wide, wide)]
            for i in range(settings.residual_blocks)
        ]
        self.last = layer("out", wide, symbols)
        self.built = True

    def call(self, distributions: tf.Tensor, embedding: tf.Tensor) -> tf.Tensor:
        # The first layer is linear, so it is applied to each symbol and each position once,
        # not to each token of the batch.
        kernel, hidden = self.first.kernel[0], embedding.shape[-1]
        by_symbol = tf.tensordot(distributions, embedding @ kernel[:hidden], 1)
        by_position = tf.matmul(self.timing.signal, kernel[-hidden:])
        x = tf.nn.relu(self.first.finish(by_symbol + by_position))
        for layer in self.widening:
            x = tf.nn.relu(layer(x))
        for inner, outer in self.blocks:
            x = tf.nn.relu(x + outer(tf.nn.relu(inner(x))))
        return tf.nn.softmax(tf.nn.relu(self.last(x)))


class Trunk(keras.Model):
    """The discriminator less its last layer: [batch, length, hidden] to a short, wide sequence."""

    def __init__(self, settings: NetworkSettings, name: str) -> None:
        super().__init__(name=name)
        self.dropout_rate = settings.dropout
        self.timing = Timing(settings, name=name)
        widths = [settings.critic_filters * 2**i for i in range(settings.critic_layers)]
        self.output_width = widths[-1]
        self.convolutions = [
            Convolution(
                (settings.critic_width, *channels), 2, 1e-12 if i else None, name=f"{name}-c{i + 1}"
            )
            for i, channels in enumerate(
                zip([self.timing.output_width, *widths], widths, strict=False)
            )
        ]
        self.built = True

    def call(self, embedded: tf.Tensor, *, noise: Noise) -> tf.Tensor:
        x = self.timing(embedded)
        if self.dropout_rate:
            x *= noise.dropout_mask(shape_of(x), self.dropout_rate)
        for convolution in self.convolutions:
            x = tf.nn.leaky_relu(convolution(x), 0.2)
        return x
