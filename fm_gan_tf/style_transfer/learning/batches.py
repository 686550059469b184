"""A batch has as many sentences of each style, however unequal the two piles are."""

from typing import NamedTuple, Self

import tensorflow as tf

from fm_gan_tf.nn.random import Rng
from fm_gan_tf.style_transfer.data import markers
from fm_gan_tf.style_transfer.data.corpus import STYLES


def rows_and_styles(pairs: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """[batch, 2, time] as [2 batch, time], and the style of each of those rows."""
    rows = tf.reshape(pairs, [-1, pairs.shape[-1]])
    styles = tf.tile(STYLES, pairs.shape[:1])
    return rows, styles


class Batch(NamedTuple):
    """Its rows alternate between the styles."""

    ids: tf.Tensor  # The real sentences.
    styles: tf.Tensor
    sources: tf.Tensor  # What the encoder reads of them.

    @classmethod
    def of(cls, pairs: tf.Tensor, rng: Rng) -> Self:
        """The encoder reads the sentences whole."""
        rows, styles = rows_and_styles(pairs)
        ids = markers.with_unknown_words(rows, rng)
        return cls(ids, styles, ids)

    def hiding(self, salience: tf.Tensor, marker_rate: float, word_rate: float, rng: Rng) -> Self:
        """The encoder no longer sees most markers of style, and a few other words."""
        strengths = markers.strength(self.ids, self.styles, salience)
        return self._replace(sources=markers.hide(self.ids, strengths, marker_rate, word_rate, rng))

    @property
    def other_styles(self) -> tf.Tensor:
        return 1 - self.styles
