"""The encoder E and decoder G of Section 3.3 of Chen et al., with optional attention."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD
from fm_gan_tf.data.vocabulary import END
from fm_gan_tf.nn.language_model import IMPOSSIBLE
from fm_gan_tf.nn.lstm import Lstm, State
from fm_gan_tf.nn.noise import shape_of
from fm_gan_tf.nn.products import project
from fm_gan_tf.tasks.style_transfer.corpus import HIDDEN
from fm_gan_tf.tasks.style_transfer.method_settings import ModelSettings


class Content(NamedTuple):
    """What the decoder knows of the source and the target style. The batch comes first."""

    condition: tf.Tensor  # z and the style, projected to the LSTM's gates
    keys: tf.Tensor  # [batch, time, size]
    values: tf.Tensor  # [batch, time, 2 size]: the encoder's states, and the words themselves
    barred: tf.Tensor  # [batch, time]: an impossible score at padding


class Memory(NamedTuple):
    state: State
    content: Content


class Rewriter(keras.Model):
    def __init__(self, symbols: int, settings: Mapping[str, Any]) -> None:
        super().__init__(name="rewriter")
        self.shape = ModelSettings.pick(settings)
        size = self.size = self.shape.hidden_size
        half, normal = -(-size // 2), keras.initializers.RandomNormal
        self.embedding = self.add_weight((symbols, size), normal(stddev=0.15), name="embedding")
        self.bias = self.add_weight((symbols,), "zeros", name="bias")
        self.forward, self.backward = (Lstm(size, half, name=n) for n in ("forward", "backward"))
        self.decoder = Lstm(size, size, name="decoder")
        self.from_content = self.add_weight((2 * half, 4 * size), name="from_content")
        self.from_style = self.add_weight((2, 4 * size), normal(stddev=0.3), name="from_style")
        if self.shape.encoder_style:
            self.source_style = self.add_weight((2, size), normal(stddev=0.1), name="source_style")
        if self.shape.attention:
            self.to_keys = self.add_weight((2 * half, size), name="to_keys")
            self.to_output = self.add_weight((size + 2 * half, size + 1), name="to_output")
        self._barred = np.zeros(symbols, np.float32)
        self._barred[[PAD, HIDDEN]] = IMPOSSIBLE
        self.built = True

    def embed(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.gather(self.embedding.value, ids)

    def encode(self, ids: tf.Tensor, source_styles: tf.Tensor, styles: tf.Tensor) -> Content:
        """Reads sentences [batch, time], to be written in `styles` [batch]."""
        words = read = self.embed(ids)
        if self.shape.encoder_style:
            read += tf.gather(self.source_style.value, source_styles)[:, None]
        times, last = tf.range(shape_of(ids)[1]), tf.math.count_nonzero(ids, 1, dtype=tf.int32) - 1
        mirror = tf.one_hot(last[:, None] - times, shape_of(ids)[1], dtype=read.dtype)
        ahead, behind = self.forward(read), mirror @ self.backward(mirror @ read)
        latent = tf.concat([(mirror[:, :1] @ ahead)[:, 0], behind[:, 0]], -1)
        condition = tf.matmul(latent, self.from_content) + tf.gather(self.from_style.value, styles)
        states = tf.concat([ahead, behind], -1)
        keys = project(states, self.to_keys) if self.shape.attention else states
        barred = tf.where(ids == PAD, IMPOSSIBLE, 0.0)
        return Content(condition, keys, tf.concat([states, words], -1), barred)

    def _attend(self, states: tf.Tensor, content: Content) -> tf.Tensor:
        if not self.shape.attention:
            return states
        scores = tf.matmul(states, content.keys, transpose_b=True) + content.barred[:, None]
        seen = tf.nn.softmax(scores) @ content.values
        mixed = project(tf.concat([states, seen[..., : -self.size]], -1), self.to_output)
        # The output is matched with the embedding, so adding the word looked at copies it.
        return tf.tanh(mixed[..., 1:]) + 4 * tf.sigmoid(mixed[..., :1]) * seen[..., -self.size :]

    def call(self, ids: tf.Tensor, content: Content) -> tuple[tf.Tensor, tf.Tensor]:
        """The decoder's states before each of `ids`, and the outputs that predict them."""
        previous = self.embed(tf.pad(ids[:, :-1], [[0, 0], [1, 0]], constant_values=END))
        states = self.decoder(previous, content.condition)
        return states, self._attend(states, content)

    def logits(self, outputs: tf.Tensor) -> tf.Tensor:
        return project(outputs, self.embedding.value, transposed=True) + (self.bias + self._barred)

    def begin(self, content: Content) -> Memory:
        return Memory(self.decoder.start(shape_of(content.condition)[0]), content)

    def advance(
        self, embedded: tf.Tensor, state: State, content: Content
    ) -> tuple[tf.Tensor, State]:
        state = self.decoder.step(embedded, state, content.condition)
        return self.logits(self._attend(state[0][:, None], content)[:, 0]), state

    def step(self, ids: tf.Tensor, memory: Memory) -> tuple[tf.Tensor, Memory]:
        """The sampler's step function."""
        logits, state = self.advance(self.embed(ids), *memory)
        return logits, Memory(state, memory.content)
