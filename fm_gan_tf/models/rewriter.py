"""The encoder E and decoder G of Section 3.3 of Chen et al., with optional attention."""

import math
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD
from fm_gan_tf.data.vocabulary import HIDDEN
from fm_gan_tf.nn.layers import IMPOSSIBLE, Linear, Serializable, WordEmbedding
from fm_gan_tf.nn.lstm import Lstm, State
from fm_gan_tf.nn.random import shape_of

_COPY_WEIGHT = 4  # Of the word that is looked at, when the decoder chooses wholly to copy it.


class Content(NamedTuple):
    """What the decoder knows of the source and the target style. The batch comes first."""

    latent: tf.Tensor  # z
    condition: tf.Tensor  # z and the style, projected to the LSTM's gates
    keys: tf.Tensor  # [batch, time, size]
    values: tf.Tensor  # [batch, time, 2 size]: the encoder's states, and the words themselves
    barred: tf.Tensor  # [batch, time]: an impossible score at padding


class Memory(NamedTuple):
    state: State
    content: Content


class Rewriter(Serializable, keras.Model):
    """Maps `(source, style, ids)` to the logits of the token after each of `ids`.

    `source` and `ids` are [batch, time], and `style` [batch] is the one to write. With
    `source_symbols`, the source is in another language, which has an embedding of its own.
    """

    signature = (
        tf.TensorSpec([None, None], tf.int32, "source"),
        tf.TensorSpec([None], tf.int32, "style"),
        tf.TensorSpec([None, None], tf.int32, "ids"),
    )

    def __init__(
        self,
        symbols: int,
        size: int,
        attention: bool = True,
        encoder_style: bool = False,
        name: str = "rewriter",
        source_symbols: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        self.symbols = symbols
        self.size = size
        self.source_symbols = source_symbols
        self.attention = attention
        self.encoder_style = encoder_style
        half = math.ceil(size / 2)
        normal = keras.initializers.RandomNormal
        self.words = WordEmbedding(symbols, size, 0.15, [PAD, HIDDEN], True, name)
        self.forward = Lstm(size, half, name="forward")
        self.backward = Lstm(size, half, name="backward")
        self.decoder = Lstm(size, size, name="decoder")
        self.from_content = Linear(name, "from_content", (2 * half, 4 * size))
        self.from_style = Linear(name, "from_style", (2, 4 * size), normal(stddev=0.3))
        if source_symbols:
            self.foreign = Linear(name, "foreign", (source_symbols, size), normal(stddev=0.15))
        if encoder_style:
            self.source_style = Linear(name, "source_style", (2, size), normal(stddev=0.1))
        if attention:
            self.to_keys = Linear(name, "to_keys", (2 * half, size))
            self.to_output = Linear(name, "to_output", (size + 2 * half, size + 1))
        self.built = True

    def encode(
        self, ids: tf.Tensor, source_styles: tf.Tensor, styles: tf.Tensor, words: Any = None
    ) -> Content:
        """Reads sentences [batch, time], to be written in `styles` [batch].

        Soft `words` take the place of their embeddings.
        """
        if words is None:
            words = self.foreign.rows(ids) if self.source_symbols else self.words.embed(ids)
        read = words
        if self.encoder_style:
            read += self.source_style.rows(source_styles)[:, None]
        width = shape_of(ids)[1]
        last = tf.math.count_nonzero(ids, 1, dtype=tf.int32) - 1
        # Multiplying by this reverses each sentence, and leaves its padding at the end.
        mirror = tf.one_hot(last[:, None] - tf.range(width), width, dtype=read.dtype)
        ahead = self.forward(read)
        behind = mirror @ self.backward(mirror @ read)
        after_last_word = (mirror[:, :1] @ ahead)[:, 0]
        latent = tf.concat([after_last_word, behind[:, 0]], -1)
        states = tf.concat([ahead, behind], -1)
        keys = self.to_keys(states) if self.attention else states
        barred = tf.where(ids == PAD, IMPOSSIBLE, 0.0)
        values = tf.concat([states, words], -1)
        return Content(latent, self.condition(latent, styles), keys, values, barred)

    def condition(self, latent: tf.Tensor, styles: tf.Tensor) -> tf.Tensor:
        return self.from_content(latent) + self.from_style.rows(styles)

    def _attend(self, states: tf.Tensor, content: Content) -> tf.Tensor:
        if not self.attention:
            return states
        scores = tf.matmul(states, content.keys, transpose_b=True) + content.barred[:, None]
        seen = tf.nn.softmax(scores) @ content.values
        seen_state = seen[..., : -self.size]
        mixed = self.to_output(tf.concat([states, seen_state], -1))
        written = tf.tanh(mixed[..., 1:])
        copying = _COPY_WEIGHT * tf.sigmoid(mixed[..., :1])
        # The output is matched with the embedding, so adding the word looked at copies it.
        seen_word = seen[..., -self.size :]
        return written + copying * seen_word

    def decode(self, ids: tf.Tensor, content: Content) -> tuple[tf.Tensor, tf.Tensor]:
        """The decoder's state after each of `ids`, and the logits of the next token."""
        states = self.decoder(self.words.embed(ids), content.condition)
        return states, self.words.logits(self._attend(states, content))

    def call(self, inputs: tuple[tf.Tensor, tf.Tensor, tf.Tensor]) -> tf.Tensor:
        source, style, ids = (tf.cast(x, tf.int32) for x in inputs)
        return self.decode(ids, self.encode(source, 1 - style, style))[1]

    def begin(self, content: Content) -> Memory:
        return Memory(self.decoder.start(shape_of(content.condition)[0]), content)

    def advance(
        self, embedded: tf.Tensor, state: State, content: Content
    ) -> tuple[tf.Tensor, State]:
        """One word to the vector that predicts the next, and the decoder's state."""
        state = self.decoder.step(embedded, state, content.condition)
        return self._attend(state[0][:, None], content)[:, 0], state

    def step(self, ids: tf.Tensor, memory: Memory) -> tuple[tf.Tensor, Memory]:
        """The sampler's step function."""
        output, state = self.advance(self.words.embed(ids), *memory)
        return self.words.logits(output), Memory(state, memory.content)
