"""The three parts that an adversarial objective plays with: generators, batches and critics."""

import abc
from collections.abc import Mapping
from typing import Any, Generic, NamedTuple, TypeVar

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.nn.random import Rng

Text = TypeVar("Text")  # A batch of real or generated text: windows, or sentences.


class Generators(abc.ABC):
    """G, which deciphers, and F, which enciphers. `into` is the side that one writes."""

    weights: Mapping[str, Any]
    state: Mapping[str, Any] = {}  # Other variables that belong in checkpoints.
    symbols: int  # How many they read and write.
    padding: int  # The symbol past the end of a sentence.
    hidden_size: int
    embedding: keras.layers.Embedding | None = None  # If they have one, critics may share it.

    def encode(self, side: Side, text: Sentences) -> Sentences:
        """Ids as the symbols that the generators read."""
        return text

    @abc.abstractmethod
    def __call__(self, into: Side, sentences: tf.Tensor) -> tf.Tensor:
        """From and to distributions over symbols, [batch, length, symbols]."""

    @abc.abstractmethod
    def translate(self, into: Side, text: Sentences) -> Sentences:
        """The likeliest id at each position."""

    @abc.abstractmethod
    def read(self, into: Side, text: Sentences, targets: Sentences) -> tuple[Sentences, np.ndarray]:
        """The same, and the probability of each token of `targets`."""

    def before_checkpoint(self) -> None:  # noqa: B027
        """Brings `state` up to date."""


class RoundTrip(NamedTuple, Generic[Text]):
    """Text of one side."""

    real: Text
    fake: Text  # The other side's real text, translated.
    cycled: Text  # `real`, translated and translated back.


class Batches(abc.ABC, Generic[Text]):
    """Draws real text in the form that the critics read, and runs the generators on it."""

    snapshot_shape: tuple[int, ...]  # Of one example.

    @abc.abstractmethod
    def dataset(self, size: int, seed: int, first: int) -> tf.data.Dataset: ...

    @abc.abstractmethod
    def round_trip(self, batch: Any, rng: Rng) -> dict[Side, RoundTrip[Text]]:
        """The graph drops whichever parts a loss does not read."""

    @abc.abstractmethod
    def cycle_errors(self, trip: RoundTrip[Text]) -> tf.Tensor:
        """Real minus cycled distributions, [batch, positions, symbols]."""

    @abc.abstractmethod
    def snapshot(self, text: Text) -> tf.Tensor:
        """The text as floats with no gradient, for a history pool."""

    @abc.abstractmethod
    def recall(self, snapshot: tf.Tensor) -> Text: ...


class Critics(abc.ABC, Generic[Text]):
    """A feature extractor for each side, and a head that turns its features into scores."""

    extractors: Mapping[Side, keras.Layer]
    heads: Mapping[Side, keras.Layer]  # FMD has no use for them.
    weights: Mapping[str, Any]
    head_weights: Mapping[str, Any]

    @property
    def all_weights(self) -> dict[str, Any]:
        return {**self.weights, **self.head_weights}

    @abc.abstractmethod
    def embed(self, side: Side, text: Text) -> tf.Tensor:
        """An extractor's input, [batch, positions, width]."""

    @abc.abstractmethod
    def symbol_vectors(self, side: Side) -> tf.Tensor:
        """That input for each symbol, [symbols, places, width].

        There is one place, or one for each position of a window.
        """

    def arguments(self, rng: Rng) -> dict[str, Any]:
        """Any more that an extractor takes."""
        return {}

    def score(self, side: Side, embedded: tf.Tensor, rng: Rng) -> tf.Tensor:
        return self.heads[side](self.extractors[side](embedded, **self.arguments(rng)))
