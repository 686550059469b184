"""The extractor of Section 2.2 of Chen et al.: a sum of word embeddings (Shen et al. 2018)."""

from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf.data.vocabulary import FIRST_WORD
from fm_gan_tf.nn.layers import Serializable

_RARITY_POWER = 0.5  # A word starts with a weight of one over the square root of its count.


class WordSum(Serializable, keras.layers.Layer):
    """Maps ids [batch, time] to features [batch, size]."""

    def __init__(self, symbols: int, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.symbols = symbols
        self.size = size
        self.directions = self.add_weight((symbols, size), "zeros", name="directions")
        self.log_weights = self.add_weight((symbols, 1), "zeros", name="log_weights")
        self.built = True

    @classmethod
    def of(cls, embedding: np.ndarray, text: np.ndarray) -> Self:
        """A rare word says more of the topic, so it weighs more. `text` is the corpus's ids."""
        layer = cls(*embedding.shape, name="word_sum")
        centred = embedding - embedding[FIRST_WORD:].mean(0)
        layer.directions.assign(tf.math.l2_normalize(centred, -1))
        counts = np.bincount(text, minlength=len(embedding))[:, None]
        layer.log_weights.assign(-_RARITY_POWER * np.log(counts + 1.0))
        return layer

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        words = tf.gather(self.directions * tf.exp(self.log_weights), ids)
        return tf.reduce_sum(tf.where(ids[..., None] >= FIRST_WORD, words, 0), 1)
