"""Small layers that several models share."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD
from fm_gan_tf.data.vocabulary import END
from fm_gan_tf.nn.products import project

IMPOSSIBLE = -1e9  # a logit


class Linear(keras.layers.Layer):
    """A matrix to multiply by, or to look rows up in. Checkpoints call it `owner/name`."""

    def __init__(
        self, owner: str, name: str, shape: tuple[int, ...], initializer: Any = None
    ) -> None:
        super().__init__(name=owner)
        self.kernel = self.add_weight(shape, initializer, name=name)
        self.name, self.built = name, True

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        return project(inputs, self.kernel.value)

    def rows(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.gather(self.kernel.value, ids)


class WordEmbedding(keras.layers.Layer):
    """Words to vectors, and vectors to logits. The `barred` ids are never predicted."""

    def __init__(
        self, symbols: int, size: int, stddev: float, barred: list[int], tied: bool, name: str
    ) -> None:
        super().__init__(name=name)
        shape, normal = (symbols, size), keras.initializers.RandomNormal
        self.embedding = self.add_weight(shape, normal(stddev=stddev), name="embedding")
        self.decoder = (
            None if tied else self.add_weight(shape, normal(stddev=stddev), name="decoder")
        )
        self.bias = self.add_weight((symbols,), "zeros", name="bias")
        self._barred = np.where(np.isin(range(symbols), barred), IMPOSSIBLE, 0).astype(np.float32)
        self.built = True

    def embed(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.gather(self.embedding.value, ids)

    def logits(self, hidden: tf.Tensor) -> tf.Tensor:
        decoder = self.embedding if self.decoder is None else self.decoder
        return project(hidden, decoder.value, transposed=True) + (self.bias + self._barred)

    def favour_common_words(self, ids: np.ndarray) -> None:
        """Starts the bias at each word's log frequency in `ids`."""
        counts = np.log(np.bincount(ids, minlength=self.bias.shape[0]) + 1.0)
        self.bias.assign(counts - np.median(counts))


def dense(input_size: int, units: int, name: str, **kwargs: Any) -> keras.layers.Dense:
    """With its weights made now, as checkpoints and optimizers need."""
    layer = keras.layers.Dense(units, name=name, **kwargs)
    layer.build((None, input_size))
    return layer


def present(ids: tf.Tensor) -> tf.Tensor:
    """1 at each token, and 0 at padding."""
    return tf.cast(ids != PAD, tf.float32)


def with_start(ids: tf.Tensor) -> tf.Tensor:
    """`ids` [batch, time] after the token that starts a sentence."""
    return tf.pad(ids, [[0, 0], [1, 0]], constant_values=END)


def previous_tokens(ids: tf.Tensor) -> tf.Tensor:
    """What a decoder reads before each of `ids` [batch, time], under teacher forcing."""
    return with_start(ids[:, :-1])


def delayed(x: tf.Tensor, steps: int) -> tf.Tensor:
    """`x` [batch, time, size] as it was `steps` earlier, and zero before the start."""
    return tf.pad(x, [[0, 0], [steps, 0], [0, 0]])[:, : -steps or None]
