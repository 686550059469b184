"""CipherGAN's generator and discriminator in Keras."""

import itertools
from collections.abc import Iterable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf.nn.layers import Serializable, matmul, product, project
from fm_gan_tf.nn.random import Rng, shape_of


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
        super().__init__(dtype="float32", **kwargs)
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

    def affine(self, products: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """`finish` for one sentence's products [length, channels], as a gain and a shift."""
        mean, variance = tf.nn.moments(products + self.bias, [0, 1])
        gain = tf.math.rsqrt(variance + self.epsilon) * self.scale
        return gain, (self.bias - mean) * gain + self.offset


class Timing(keras.layers.Layer):
    """Marks positions with learned vectors beside the input, or sinusoids added to it."""

    def __init__(self, length: int, hidden: int, kind: str, **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)
        self.beside = kind == "concat"
        self.output_width = 2 * hidden if self.beside else hidden
        if self.beside:
            normal = keras.initializers.RandomNormal(stddev=1.0)
            self.signal = self.add_weight((length, hidden), normal, name="timing")
        else:
            angles = np.arange(length)[:, None] / 10_000 ** (np.arange(hidden) / hidden)
            waves = np.where(np.arange(hidden) % 2, np.cos(angles), np.sin(angles))
            self.signal = (waves * (kind == "transformer")).astype(np.float32)
        self.built = True

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        if self.beside:
            return tf.concat([inputs, tf.broadcast_to(self.signal, shape_of(inputs))], -1)
        return inputs + self.signal


class CipherGanGenerator(Serializable, keras.Model):
    """Maps ids [batch, time] to logits [batch, time, symbols], for a `time` of at most `length`.

    Its two directions share one `embedding`.
    """

    signature = tf.TensorSpec([None, None], tf.int32, "ids")

    def __init__(
        self,
        embedding: keras.layers.Embedding,
        length: int = 100,
        timing_type: str = "concat",
        filters: int = 32,
        residual_blocks: int = 5,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.embedding, self.length, self.timing_type = embedding, length, timing_type
        self.filters, self.residual_blocks = filters, residual_blocks
        if not embedding.built:
            embedding.build((None, None))

        def layer(part: str, inputs: int, outputs: int) -> Convolution:
            return Convolution((1, inputs, outputs), 1, 1e-5, name=f"{self.name}-{part}")

        wide = 4 * filters
        self.timing = Timing(length, embedding.output_dim, timing_type, name=self.name)
        self.first = layer("c1", self.timing.output_width, filters)
        self.widening = [layer("c2", filters, 2 * filters), layer("c3", 2 * filters, wide)]
        self.blocks = [
            [layer(f"r{i}-c1", wide, wide), layer(f"r{i}-c2", wide, wide)]
            for i in range(residual_blocks)
        ]
        self.last = layer("out", wide, embedding.input_dim)
        self.built = True

    @property
    def own_layers(self) -> list[keras.Layer]:
        return [layer for layer in self.layers if layer is not self.embedding]

    def start_as_shallow_network(self) -> None:
        """Replaces CipherGAN's starting values. Each residual block starts as the identity."""
        if self.timing.weights:  # small, so that positions which act alike can move together
            self.timing.signal.assign(0.1 * self.timing.signal)
        self.last.scale.assign(2 * self.last.scale)
        self.last.offset.assign(self.last.offset + 8)  # clear of the ReLU on the logits
        for _, outer in self.blocks:
            outer.scale.assign(0 * outer.scale)

    # The first layer is linear, so it is applied to each symbol and each position once, not to
    # each token of a batch.
    def symbol_vectors(self) -> tf.Tensor:
        return self.embedding.embeddings.value @ self.first.kernel[0][: self.embedding.output_dim]

    def position_vectors(self) -> tf.Tensor:
        return tf.matmul(self.timing.signal, self.first.kernel[0][-self.embedding.output_dim :])

    def logits(self, distributions: tf.Tensor) -> tf.Tensor:
        """For distributions over symbols, [batch, length, symbols]."""
        return self._from_vectors(tf.tensordot(distributions, self.symbol_vectors(), 1), True)

    def logits_of_ids(self, ids: tf.Tensor, deep: bool = True) -> tf.Tensor:
        """For ids [batch, length]. Unless `deep`, the residual blocks are skipped."""
        return self._from_vectors(tf.gather(self.symbol_vectors(), ids), deep)

    def _from_vectors(self, by_symbol: tf.Tensor, deep: bool) -> tf.Tensor:
        x = tf.nn.relu(self.first.finish(by_symbol + self.position_vectors()))
        for layer in self.widening:
            x = tf.nn.relu(layer(x))
        for inner, outer in self.blocks if deep else []:
            x = tf.nn.relu(x + outer(tf.nn.relu(inner(x))))
        return tf.nn.relu(self.last(x))

    def grid_logits(
        self,
        sentence: tf.Tensor,
        positions: tf.Tensor,
        inputs: np.ndarray,
        outputs: np.ndarray,
        deep: bool,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The logits [positions, inputs, symbols] of each of `inputs` at each of `positions`, under
        the normalisation of one padded `sentence`; and that sentence's own logits.

        Both come before the last ReLU. The grid has the ids of `outputs` first. Unless `deep`,
        the residual blocks are skipped.
        """

        def convolve(layer: Convolution, grid: tf.Tensor, own: tf.Tensor) -> list[tf.Tensor]:
            gain, shift = layer.affine(own := matmul(own, layer.kernel[0]))
            return [matmul(grid, layer.kernel[0] * gain) + shift, own * gain + shift]

        def relu(both: Iterable[tf.Tensor]) -> list[tf.Tensor]:
            return list(map(tf.nn.relu, both))

        by_symbol, by_position = self.symbol_vectors(), self.position_vectors()
        grid = tf.gather(by_position, positions)[:, None] + tf.gather(by_symbol, inputs)
        gain, shift = self.first.affine(own := by_position + tf.gather(by_symbol, sentence))
        both = relu(x * gain + shift for x in (tf.reshape(grid, [-1, self.filters]), own))
        for layer in self.widening:
            both = relu(convolve(layer, *both))
        for inner, outer in self.blocks if deep else []:
            both = relu(map(tf.add, both, convolve(outer, *relu(convolve(inner, *both)))))
        gain, shift = self.last.affine(own := matmul(both[1], self.last.kernel[0]))
        order = np.concatenate([outputs, np.setdiff1d(range(self.embedding.input_dim), outputs)])
        grid = matmul(both[0], tf.gather(self.last.kernel[0] * gain, order, axis=1))
        grid += tf.gather(shift, order)
        return tf.reshape(grid, [-1, len(inputs), len(order)]), own * gain + shift

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        time = shape_of(ids)[1]
        # The normalisation counts padding, so the result depends on there being just so much.
        padded = tf.pad(tf.cast(ids, tf.int32), [[0, 0], [0, self.length - time]])
        padded = tf.ensure_shape(padded, [None, self.length])
        return self.logits_of_ids(padded)[:, :time]


class CipherGanTrunk(Serializable, keras.Model):
    """The discriminator less its last layer: [batch, length, hidden] to a short, wide sequence."""

    def __init__(
        self,
        length: int = 100,
        hidden: int = 256,
        timing_type: str = "concat",
        filters: int = 32,
        depth: int = 6,
        width: int = 15,
        dropout: float = 0.5,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.length, self.hidden, self.timing_type = length, hidden, timing_type
        self.filters, self.depth, self.width, self.dropout = filters, depth, width, dropout
        self.timing = Timing(length, hidden, timing_type, name=self.name)
        channels = [self.timing.output_width, *(filters * 2**i for i in range(depth))]
        self.output_width = channels[-1]
        self.convolutions = [
            Convolution((width, *pair), 2, 1e-12 if i else None, name=f"{self.name}-c{i + 1}")
            for i, pair in enumerate(itertools.pairwise(channels))
        ]
        self.built = True

    def call(self, embedded: tf.Tensor, *, rng: Rng | None = None) -> tf.Tensor:
        """Dropout applies only if there is an `rng`."""
        x = self.timing(embedded)
        if self.dropout and rng:
            x *= rng.dropout_mask(shape_of(x), self.dropout)
        for convolution in self.convolutions:
            x = tf.nn.leaky_relu(convolution(x), 0.2)
        return x
