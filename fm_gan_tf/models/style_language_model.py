"""A language model of two styles. It also tells them apart, and tells real text from edited."""

from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD, Sentences
from fm_gan_tf.data.vocabulary import END
from fm_gan_tf.nn.layers import Linear, Serializable, present, previous_tokens
from fm_gan_tf.nn.lstm import Lstm


class Reading(NamedTuple):
    logs: np.ndarray  # [rows, time, 2]: each token's log probability in each style; 0 at padding
    odds: np.ndarray  # [rows]: the log odds of style 1
    edited: np.ndarray  # [rows]: the log odds that it is a rewrite, and not real text


class StyleLanguageModel(Serializable, keras.Model):
    """The styles share the LSTM and differ in their outputs, so one pass serves both.

    It is trained to be self-normalised (Devlin et al. 2014): a token's logit is its log
    probability, with no sum over the vocabulary.
    """

    def __init__(self, symbols: int, size: int, name: str = "styles", **kwargs: Any) -> None:
        super().__init__(name=name, **kwargs)
        self.symbols, self.size = symbols, size
        normal = keras.initializers.RandomNormal
        self.embedding = Linear(name, "embedding", (symbols, size), normal(stddev=0.1))
        self.bias = Linear(name, "bias", (symbols, 2), "zeros")
        self.lstm = Lstm(size, 2 * size, name="lstm")
        self.shared = Linear(name, "shared", (2 * size, size))
        self.difference = Linear(name, "difference", (2 * size, size), "zeros")
        self.from_pooled = Linear(name, "from_pooled", (2 * size, 2))
        self.from_each = Linear(name, "from_each", (2 * size, 2), "zeros")
        self.built = True

    def outputs(self, states: tf.Tensor, signs: Any) -> tf.Tensor:
        """What is matched with the next token's embedding. A sign is -1 for style 0, else 1."""
        return self.shared(states) + signs * self.difference(states)

    def call(self, ids: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The state before each of `ids` [batch, time], and the two log odds [batch, 2]."""
        states = self.lstm(self.embedding.rows(previous_tokens(ids)))
        inside = present(ids)[..., None]
        pooled, summed = (
            tf.reduce_max(states + 2 * (inside - 1), 1),
            tf.reduce_sum(states * inside, 1),
        )
        return states, self.from_pooled(pooled) + self.from_each(summed)

    def read(self, rows: Sentences) -> Reading:
        """Rows that begin alike share their work, as a sentence's rewrites mostly do."""
        ids = rows.ending_with(END).padded(rows.lengths.max() + 1)
        logs, odds = np.zeros((*ids.shape, 2), np.float32), np.zeros((len(ids), 2), np.float32)
        nodes, last = np.zeros(len(ids), int), np.full(len(ids), END)
        memory = (*self.lstm.start(1), -tf.ones([1, 2 * self.size]), tf.zeros([1, 2]))
        for time, words in enumerate(ids.T):
            at = np.flatnonzero(words != PAD)
            prefixes, nodes[at] = np.unique(
                nodes[at] * self.symbols + last[at], return_inverse=True
            )
            memory, logs[at, time], odds[at] = self._advance(
                memory,
                *map(tf.constant, (*np.divmod(prefixes, self.symbols), nodes[at], words[at])),
            )
            last = words
        return Reading(logs, *odds.T)

    @tf.function(autograph=False, reduce_retracing=True)
    def _advance(self, memory: Any, parents: Any, last: Any, nodes: Any, words: Any) -> Any:
        output, cell, pooled, summed = (tf.gather(each, parents) for each in memory)
        output, cell = self.lstm.step(self.embedding.rows(last), (output, cell))
        pooled, embedded = tf.maximum(pooled, output), self.embedding.rows(words)
        both, apart = (
            tf.reduce_sum(tf.gather(layer(output), nodes) * embedded, -1, keepdims=True)
            for layer in (self.shared, self.difference)
        )
        logs = both + apart * [-1.0, 1.0] + self.bias.rows(words)
        summed += self.from_each(output)
        odds = tf.gather(self.from_pooled(pooled) + summed, nodes)
        return (output, cell, pooled, summed), logs, odds
