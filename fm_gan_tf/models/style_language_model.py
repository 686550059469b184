"""A language model of two styles. It also tells them apart, and tells real text from edited."""

import functools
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


class _Memory(NamedTuple):
    """What reading has kept of each distinct beginning of a row."""

    output: tf.Tensor
    cell: tf.Tensor
    pooled: tf.Tensor  # The largest of its outputs so far.
    summed: tf.Tensor  # What its tokens have each added to the two log odds.


class StyleLanguageModel(Serializable, keras.Model):
    """The styles share the LSTM and differ in their outputs, so one pass serves both.

    It is trained to be self-normalised (Devlin et al. 2014): a token's logit is its log
    probability, with no sum over the vocabulary.
    """

    def __init__(self, symbols: int, size: int, name: str = "styles", **kwargs: Any) -> None:
        super().__init__(name=name, **kwargs)
        self.symbols = symbols
        self.size = size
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
        # The LSTM's outputs are above -1, so padding that is lowered by 2 is never the largest.
        pooled = tf.reduce_max(states + 2 * (inside - 1), 1)
        summed = tf.reduce_sum(states * inside, 1)
        return states, self.from_pooled(pooled) + self.from_each(summed)

    def read(self, rows: Sentences) -> Reading:
        """Rows that begin alike share their work, as a sentence's rewrites mostly do."""
        ids = rows.ending_with(END).padded(rows.lengths.max() + 1)
        logs = np.zeros((*ids.shape, 2), np.float32)
        odds = np.zeros((len(ids), 2), np.float32)
        # The beginnings form a tree. Each row is at one of the nodes of the current depth.
        nodes = np.zeros(len(ids), int)
        last_words = np.full(len(ids), END)
        memory = _Memory(*self.lstm.start(1), -tf.ones([1, 2 * self.size]), tf.zeros([1, 2]))
        for time, words in enumerate(ids.T):
            going = np.flatnonzero(words != PAD)
            branches = nodes[going] * self.symbols + last_words[going]
            branches, nodes[going] = np.unique(branches, return_inverse=True)
            parents, branch_words = np.divmod(branches, self.symbols)
            arrays = (parents, branch_words, nodes[going], words[going])
            tensors = [tf.constant(array, tf.int32) for array in arrays]
            memory, logs[going, time], odds[going] = self._traced_advance(memory, *tensors)
            last_words = words
        return Reading(logs, *odds.T)

    @functools.cached_property
    def _traced_advance(self) -> Any:
        """One trace serves any number of rows."""
        state = tf.TensorSpec([None, 2 * self.size])
        memory = _Memory(state, state, state, tf.TensorSpec([None, 2]))
        numbers = tf.TensorSpec([None], tf.int32)
        signature = [memory, numbers, numbers, numbers, numbers]
        return tf.function(self._advance, input_signature=signature, autograph=False)

    def _advance(
        self,
        memory: _Memory,
        parents: tf.Tensor,
        branch_words: tf.Tensor,
        nodes: tf.Tensor,
        words: tf.Tensor,
    ) -> tuple[_Memory, tf.Tensor, tf.Tensor]:
        """Grows each new node from its parent by a word, and scores each row's next word there."""
        output, cell, pooled, summed = (tf.gather(each, parents) for each in memory)
        output, cell = self.lstm.step(self.embedding.rows(branch_words), (output, cell))
        pooled = tf.maximum(pooled, output)
        summed += self.from_each(output)
        embedded = self.embedding.rows(words)

        def matched(vectors: tf.Tensor) -> tf.Tensor:
            return tf.reduce_sum(tf.gather(vectors, nodes) * embedded, -1, keepdims=True)

        logs = matched(self.shared(output)) + matched(self.difference(output)) * [-1.0, 1.0]
        logs += self.bias.rows(words)
        odds = tf.gather(self.from_pooled(pooled) + summed, nodes)
        return _Memory(output, cell, pooled, summed), logs, odds
