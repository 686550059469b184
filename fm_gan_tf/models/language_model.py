"""Generators of text: what they all share, and the LSTM of Chen et al."""

import dataclasses
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD
from fm_gan_tf.data.vocabulary import END, UNKNOWN
from fm_gan_tf.nn.layers import Linear, Serializable, WordEmbedding, previous_tokens
from fm_gan_tf.nn.lstm import Lstm, State
from fm_gan_tf.nn.random import Rng, shape_of

_EMBEDDING_STDDEV = 0.1


@dataclasses.dataclass(frozen=True)
class Dropout:
    """Variational dropout (Gal and Ghahramani 2016): one mask serves a whole sentence."""

    rng: Rng
    between_layers: float = 0.0
    recurrent: float = 0.0
    words: float = 0.0

    def mask(self, name: str, shape: list[Any], rate: float) -> tf.Tensor | None:
        return self.rng.named(name).dropout_mask(shape, rate) if rate else None

    def between(self, name: str, x: tf.Tensor) -> tf.Tensor:
        """Drops units of `x` [batch, time, size]."""
        batch, _, size = shape_of(x)
        mask = self.mask(name, [batch, size], self.between_layers)
        return x if mask is None else x * mask[:, None]


class LanguageModel(Serializable, keras.Model):
    """Maps ids [batch, time] to the logits of the token after each, [batch, time, symbols].

    A sentence starts with the end token. Padding and unknown words are never predicted, nor is an
    end unless `ends`. A subclass gives the layers between the embedding and the logits.
    """

    signature = tf.TensorSpec([None, None], tf.int32, "ids")

    def __init__(
        self,
        symbols: int,
        size: int,
        depth: int = 1,
        tied: bool = True,
        ends: bool = True,
        latent_size: int = 0,
        name: str = "words",
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        self.symbols = symbols
        self.size = size
        self.depth = depth
        self.tied = tied
        self.ends = ends
        self.latent_size = latent_size
        barred = [PAD, UNKNOWN] if ends else [PAD, UNKNOWN, END]
        self.words = WordEmbedding(symbols, size, _EMBEDDING_STDDEV, barred, tied, name)
        self.make_layers()
        self.built = True

    def make_layers(self) -> None:
        """Makes and builds them."""
        raise NotImplementedError

    def additions(self) -> list[keras.layers.Layer]:
        """The layers that it has beyond the pretrained model that it starts from."""
        return []

    def run(self, embedded: tf.Tensor, latent: tf.Tensor | None, dropout: Dropout) -> tf.Tensor:
        """Whole sentences, [batch, time, size], to the state after each word."""
        raise NotImplementedError

    def begin(self, batch: Any, latent: tf.Tensor | None = None) -> Any:
        """What decoding carries from one token to the next: tensors with the batch first."""
        raise NotImplementedError

    def advance(self, embedded: tf.Tensor, memory: Any) -> tuple[tf.Tensor, Any]:
        """One word, [batch, size], to the state that `run` would give, and the next memory."""
        raise NotImplementedError

    def states(
        self, ids: tf.Tensor, latent: Any = None, dropout: Dropout | None = None
    ) -> tf.Tensor:
        dropout = dropout or Dropout(Rng(0))
        states = self.run(self.words.embed(ids), latent, dropout)
        return dropout.between("output", tf.cast(states, tf.float32))

    def call(self, ids: tf.Tensor, latent: tf.Tensor | None = None) -> tf.Tensor:
        return self.words.logits(self.states(tf.cast(ids, tf.int32), latent))

    def teacher_forced(
        self, ids: tf.Tensor, latent: Any = None, dropout: Dropout | None = None
    ) -> tf.Tensor:
        """The logits of each of `ids`, given those before it."""
        if dropout and dropout.words:
            is_shown = dropout.rng.named("words").for_tokens(ids) >= dropout.words
            ids = tf.where(is_shown, ids, UNKNOWN)
        return self.words.logits(self.states(previous_tokens(ids), latent, dropout))

    def step(self, ids: tf.Tensor, memory: Any) -> tuple[tf.Tensor, Any]:
        """The sampler's step function."""
        hidden, memory = self.advance(self.words.embed(ids), memory)
        return self.words.logits(hidden), memory


class Memory(NamedTuple):
    layers: tuple[State, ...]
    latent: tf.Tensor  # z, already projected onto the gates of the first layer.


class LstmModel(LanguageModel):
    """h_t = LSTM(w_{t-1}, h_{t-1}, z), Eq. 6."""

    def make_layers(self) -> None:
        size = self.size
        prefix = "" if self.name == "words" else f"{self.name}_"
        self.lstms = [Lstm(size, size, name=f"{prefix}lstm{i}") for i in range(self.depth)]
        if self.latent_size:
            self.from_latent = Linear(self.name, "from_latent", (self.latent_size, 4 * size))

    def run(self, embedded: tf.Tensor, latent: tf.Tensor | None, dropout: Dropout) -> tf.Tensor:
        x = embedded
        batch, _, size = shape_of(x)
        extra = None if latent is None else self.from_latent(latent)
        for lstm in self.lstms:
            mask = dropout.mask(f"{lstm.name}/state", [batch, size], dropout.recurrent)
            x = lstm(dropout.between(f"{lstm.name}/input", x), extra, mask)
            extra = None  # Only the first layer gets z.
        return x

    def begin(self, batch: Any, latent: tf.Tensor | None = None) -> Memory:
        extra = tf.zeros([batch, 1]) if latent is None else self.from_latent(latent)
        return Memory(tuple(lstm.start(batch) for lstm in self.lstms), extra)

    def advance(self, embedded: tf.Tensor, memory: Memory) -> tuple[tf.Tensor, Memory]:
        x = embedded
        extra = memory.latent
        states: list[State] = []
        for lstm, state in zip(self.lstms, memory.layers, strict=True):
            x, cell = lstm.step(x, state, extra)
            states.append((x, cell))
            extra = None
        return x, Memory(tuple(states), memory.latent)
