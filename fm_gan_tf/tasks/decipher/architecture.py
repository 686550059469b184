"""What both adversarial objectives need from a pair of generators and a pair of critics."""

import abc
from collections.abc import Mapping
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.nn.noise import Noise
from fm_gan_tf.tasks.decipher.problem import Side, Unpaired

Text = TypeVar("Text")  # a batch of real or generated text, in the architecture's own form


class Views(NamedTuple, Generic[Text]):
    """Text of one side."""

    real: Text
    fake: Text  # the other side's real text, translated
    cycled: Text  # `real`, translated and translated back


class Architecture(abc.ABC, Generic[Text]):
    generator_weights: Mapping[str, Any]
    extractor_weights: Mapping[str, Any]
    head_weights: Mapping[str, Any]  # turn features into scores; FMD has no use for them
    state: Mapping[str, Any] = {}

    @abc.abstractmethod
    def batches(self, text: Unpaired, size: int, seed: int, first: int) -> tf.data.Dataset: ...

    @abc.abstractmethod
    def round_trip(self, batch: Any, noise: Noise) -> dict[Side, Views[Text]]:
        """Runs the generators. The graph drops whichever views a loss does not read."""

    @abc.abstractmethod
    def embed(self, side: Side, text: Text) -> tf.Tensor:
        """A critic's input, [batch, positions, width]."""

    @abc.abstractmethod
    def features(self, side: Side, embedded: tf.Tensor, noise: Noise) -> tf.Tensor:
        """F of Eq. 11 and 12, [batch, features]."""

    @abc.abstractmethod
    def score(self, side: Side, embedded: tf.Tensor, noise: Noise) -> tf.Tensor:
        """The discriminator's verdicts, [batch, any]."""

    @abc.abstractmethod
    def one_hot_gaps(self, views: Views[Text]) -> tf.Tensor:
        """Real minus cycled distributions, [batch, positions, symbols]."""

    @abc.abstractmethod
    def snapshot(self, text: Text) -> tf.Tensor:
        """The text as floats with no gradient, for a history pool."""

    @abc.abstractmethod
    def recall(self, snapshot: tf.Tensor) -> Text: ...

    @property
    @abc.abstractmethod
    def snapshot_shape(self) -> tuple[int, ...]:
        """Of one example."""

    @abc.abstractmethod
    def translate(self, into: Side, text: Sentences) -> Sentences:
        """The likeliest token at each position."""

    @abc.abstractmethod
    def probabilities(self, into: Side, text: Sentences, targets: Sentences) -> np.ndarray:
        """The probability of each token of `targets`."""

    def before_checkpoint(self) -> None:
        """Brings `state` up to date."""
