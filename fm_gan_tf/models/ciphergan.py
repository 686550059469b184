"""CipherGAN's generator and discriminator in Keras."""

import itertools
import math
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf.nn.layers import Serializable, matmul, product, project
from fm_gan_tf.nn.random import Rng, shape_of

# These are the original's.
_GENERATOR_EPSILON = 1e-5
_DISCRIMINATOR_EPSILON = 1e-12
_LEAK = 0.2
# These are ours, for `start_as_shallow_network`.
_TIMING_SCALE = 0.1  # Small, so that positions which act alike can move together.
_LOGIT_SCALE = 2
_LOGIT_OFFSET = 8  # It keeps the logits clear of their ReLU.


def strided_convolution(inputs: tf.Tensor, kernel: tf.Tensor, stride: int) -> tf.Tensor:
    """`tf.nn.conv1d` with SAME padding, less the products that only ever meet padding."""
    width, _, channels = kernel.shape
    length = inputs.shape[1]
    outputs = math.ceil(length / stride)
    left = max((outputs - 1) * stride + width - length, 0) // 2
    if length > width:
        return product(tf.nn.conv1d, inputs, kernel, stride=stride, padding="SAME")
    # Most of the kernel overhangs so short an input: one product for each output is less work.
    columns = []
    for start in range(-left, outputs * stride - left, stride):
        first = max(start, 0)
        last = min(start + width, length)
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
        self.stride = stride
        self.epsilon = epsilon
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
        elif kind == "transformer":
            angles = np.arange(length)[:, None] / 10_000 ** (np.arange(hidden) / hidden)
            waves = np.where(np.arange(hidden) % 2, np.cos(angles), np.sin(angles))
            self.signal = waves.astype(np.float32)
        else:
            self.signal = np.zeros((length, hidden), np.float32)
        self.built = True

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        if self.beside:
            return tf.concat([inputs, tf.broadcast_to(self.signal, shape_of(inputs))], -1)
        return inputs + self.signal


class _OnGrid(NamedTuple):
    """A layer's values on the grid, and on the sentence that sets their normalisation."""

    grid: tf.Tensor  # [positions * inputs, channels]
    sentence: tf.Tensor  # [length, channels]

    def convolve(self, layer: Convolution) -> "_OnGrid":
        products = matmul(self.sentence, layer.kernel[0])
        gain, shift = layer.affine(products)
        return _OnGrid(matmul(self.grid, layer.kernel[0] * gain) + shift, products * gain + shift)

    def relu(self) -> "_OnGrid":
        return _OnGrid(tf.nn.relu(self.grid), tf.nn.relu(self.sentence))

    def plus(self, other: "_OnGrid") -> "_OnGrid":
        return _OnGrid(self.grid + other.grid, self.sentence + other.sentence)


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
        self.embedding = embedding
        self.length = length
        self.timing_type = timing_type
        self.filters = filters
        self.residual_blocks = residual_blocks
        if not embedding.built:
            embedding.build((None, None))

        def layer(part: str, inputs: int, outputs: int) -> Convolution:
            return Convolution(
                (1, inputs, outputs), 1, _GENERATOR_EPSILON, name=f"{self.name}-{part}"
            )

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
        if self.timing.weights:
            self.timing.signal.assign(_TIMING_SCALE * self.timing.signal)
        self.last.scale.assign(_LOGIT_SCALE * self.last.scale)
        self.last.offset.assign(self.last.offset + _LOGIT_OFFSET)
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
        return self._from_vectors(tf.tensordot(distributions, self.symbol_vectors(), 1))

    def logits_of_ids(self, ids: tf.Tensor) -> tf.Tensor:
        """For ids [batch, length]."""
        return self._from_vectors(tf.gather(self.symbol_vectors(), ids))

    def _from_vectors(self, by_symbol: tf.Tensor) -> tf.Tensor:
        x = tf.nn.relu(self.first.finish(by_symbol + self.position_vectors()))
        for layer in self.widening:
            x = tf.nn.relu(layer(x))
        for inner, outer in self.blocks:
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
        """The logits [positions, inputs, symbols] of each of `inputs` at each of `positions`.

        They are normalised as one padded `sentence` is, whose own logits are returned too. Both
        come before the last ReLU. The grid has the ids of `outputs` first. Unless `deep`, the
        residual blocks are skipped.
        """
        by_symbol = self.symbol_vectors()
        by_position = self.position_vectors()
        grid = tf.gather(by_position, positions)[:, None] + tf.gather(by_symbol, inputs)
        own = by_position + tf.gather(by_symbol, sentence)
        gain, shift = self.first.affine(own)
        grid = tf.reshape(grid, [-1, self.filters])
        x = _OnGrid(grid * gain + shift, own * gain + shift).relu()
        for layer in self.widening:
            x = x.convolve(layer).relu()
        if deep:
            for inner, outer in self.blocks:
                x = x.plus(x.convolve(inner).relu().convolve(outer)).relu()

        own = matmul(x.sentence, self.last.kernel[0])
        gain, shift = self.last.affine(own)
        # Reordering the kernel's columns is less work than reordering the grid's.
        order = np.concatenate([outputs, np.setdiff1d(range(self.embedding.input_dim), outputs)])
        grid = matmul(x.grid, tf.gather(self.last.kernel[0] * gain, order, axis=1))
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
        self.length = length
        self.hidden = hidden
        self.timing_type = timing_type
        self.filters = filters
        self.depth = depth
        self.width = width
        self.dropout = dropout
        self.timing = Timing(length, hidden, timing_type, name=self.name)
        channels = [self.timing.output_width, *(filters * 2**i for i in range(depth))]
        self.output_width = channels[-1]
        convolutions = []
        for number, (inputs, outputs) in enumerate(itertools.pairwise(channels), 1):
            epsilon = None if number == 1 else _DISCRIMINATOR_EPSILON  # The first has no norm.
            name = f"{self.name}-c{number}"
            convolutions.append(Convolution((width, inputs, outputs), 2, epsilon, name=name))
        self.convolutions = convolutions
        self.built = True

    def call(self, embedded: tf.Tensor, *, rng: Rng | None = None) -> tf.Tensor:
        """Dropout applies only if there is an `rng`."""
        x = self.timing(embedded)
        if self.dropout and rng:
            x *= rng.dropout_mask(shape_of(x), self.dropout)
        for convolution in self.convolutions:
            x = tf.nn.leaky_relu(convolution(x), _LEAK)
        return x
