"""The LSTM that every generator is: h_t = LSTM(w_{t-1}, h_{t-1}, z), Eq. 6 of Chen et al."""

import dataclasses
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf.data.vocabulary import END, FIRST_WORD, UNKNOWN
from fm_gan_tf.nn.lstm import Lstm, State
from fm_gan_tf.nn.noise import Noise, shape_of
from fm_gan_tf.nn.products import project

IMPOSSIBLE = -1e9  # a logit


@dataclasses.dataclass(frozen=True)
class Dropout:
    """Variational dropout (Gal and Ghahramani 2016): one mask serves a whole sentence."""

    noise: Noise
    between_layers: float = 0.0
    recurrent: float = 0.0
    words: float = 0.0

    def mask(self, name: str, shape: list[Any], rate: float) -> tf.Tensor:
        return self.noise.named(name).dropout_mask(shape, rate) if rate else tf.ones(shape)


class Memory(NamedTuple):
    """What decoding carries from one token to the next. Every tensor has the batch first."""

    layers: tuple[State, ...]
    latent: tf.Tensor  # already projected


class LanguageModel(keras.Model):
    """It never predicts padding or an unknown word, nor an end unless `ends`."""

    def __init__(
        self,
        symbols: int,
        size: int,
        depth: int = 1,
        tied: bool = True,
        ends: bool = True,
        latent_size: int = 0,
        name: str = "words",
    ) -> None:
        super().__init__(name=name)
        self.symbols, self.size, self.ends, self.latent_size = symbols, size, ends, latent_size
        shape, normal = (symbols, size), keras.initializers.RandomNormal
        self.embedding = self.add_weight(shape, normal(stddev=0.1), name="embedding")
        self.decoder = None if tied else self.add_weight(shape, normal(stddev=0.1), name="decoder")
        self.bias = self.add_weight((symbols,), "zeros", name="bias")
        prefix = "" if name == "words" else f"{name}_"
        self.lstms = [Lstm(size, size, name=f"{prefix}lstm{i}") for i in range(depth)]
        if latent_size:
            self.from_latent = self.add_weight((latent_size, 4 * size), name="from_latent")
        ids = np.arange(symbols)
        possible = (ids >= FIRST_WORD) | ((ids == END) & ends)
        self._barred = np.where(possible, 0, IMPOSSIBLE).astype(np.float32)
        self.built = True

    def embed(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.gather(self.embedding.value, ids)

    def logits(self, hidden: tf.Tensor) -> tf.Tensor:
        decoder = self.embedding if self.decoder is None else self.decoder
        return project(hidden, decoder.value, transposed=True) + (self.bias + self._barred)

    def call(
        self, ids: tf.Tensor, latent: tf.Tensor | None = None, *, dropout: Dropout | None = None
    ) -> tf.Tensor:
        """The states [batch, time, size] from which each of `ids` is predicted."""
        dropout, shape = dropout or Dropout(Noise(0)), [shape_of(ids)[0], self.size]
        if dropout.words:
            kept = dropout.noise.named("words").for_tokens(ids) >= dropout.words
            ids = tf.where(kept, ids, UNKNOWN)
        x = self.embed(tf.pad(ids[:, :-1], [[0, 0], [1, 0]], constant_values=END))
        extra = None if latent is None else tf.matmul(latent, self.from_latent)
        for lstm in self.lstms:
            x *= dropout.mask(f"{lstm.name}/input", shape, dropout.between_layers)[:, None]
            x = lstm(x, extra, dropout.mask(f"{lstm.name}/state", shape, dropout.recurrent))
            extra = None
        return x * dropout.mask("output", shape, dropout.between_layers)[:, None]

    def begin(self, batch: Any, latent: tf.Tensor | None = None) -> Memory:
        extra = tf.zeros([batch, 1]) if latent is None else tf.matmul(latent, self.from_latent)
        return Memory(tuple(lstm.start(batch) for lstm in self.lstms), extra)

    def advance(self, embedded: tf.Tensor, memory: Memory) -> tuple[tf.Tensor, Memory]:
        """Reads one embedded token, [batch, size]; returns the next state, as `call` would."""
        states: list[State] = []
        for lstm, state in zip(self.lstms, memory.layers, strict=True):
            states.append(lstm.step(embedded, state, None if states else memory.latent))
            embedded = states[-1][0]
        return embedded, Memory(tuple(states), memory.latent)

    def step(self, ids: tf.Tensor, memory: Memory) -> tuple[tf.Tensor, Memory]:
        """The sampler's step function."""
        hidden, memory = self.advance(self.embed(ids), memory)
        return self.logits(hidden), memory


def predicted(ids: tf.Tensor) -> tf.Tensor:
    """1 where a token counts in a likelihood: not padding, and not an unknown word."""
    return tf.cast((ids >= FIRST_WORD) | (ids == END), tf.float32)


@tf.custom_gradient
def _cross_entropy(logits: tf.Tensor, ids: tf.Tensor) -> Any:
    """As TensorFlow's, whose CPU kernel is several times slower."""
    shifted = logits - tf.reduce_max(logits, -1, keepdims=True)
    powers = tf.exp(shifted)
    totals = tf.reduce_sum(powers, -1)

    def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, None]:
        chosen = tf.one_hot(ids, logits.shape[-1])
        return powers * (upstream / totals)[..., None] - chosen * upstream[..., None], None

    return tf.math.log(totals) - tf.gather(shifted, ids, batch_dims=ids.shape.rank), gradient


def cross_entropy(logits: tf.Tensor, ids: tf.Tensor, counted: tf.Tensor) -> tf.Tensor:
    """-log P of each token, or 0 where it is not `counted`."""
    return tf.where(counted, _cross_entropy(logits, ids), 0.0)


def surprisal(logits: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
    return cross_entropy(logits, ids, predicted(ids) > 0)
