"""--generator=table: a soft substitution for each phase."""

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.ciphers import substitute
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.data.statistics import FREQUENCY_SHARPNESS, Statistics
from fm_gan_tf.decipher.networks.base import Generators
from fm_gan_tf.decipher.recipes import word_fmd
from fm_gan_tf.models.table import TableGenerator, balanced
from fm_gan_tf.training.weights import named_weights

_DOUBT = 0.1  # With --init=word_fmd, a symbol starts with this weight spread over all readings.


def _initial_logits(statistics: Statistics, init: str) -> np.ndarray:
    if init == "word_fmd":
        return np.log(word_fmd.solve(statistics, word_fmd.Settings()) + _DOUBT / statistics.size)
    gaps = statistics.frequency_gaps()
    if init == "uniform":
        return np.zeros_like(gaps)
    return -FREQUENCY_SHARPNESS * gaps


def with_padding(table: tf.Tensor) -> tf.Tensor:
    """Adds a last row and column to [phases, inputs, outputs]: padding, which maps to itself."""
    _, inputs, outputs = table.shape
    row = tf.one_hot(inputs, inputs + 1)
    column = tf.one_hot(outputs, outputs + 1)
    return tf.pad(table, [[0, 0], [0, 1], [0, 1]]) + row[:, None] * column


class TableGenerators(Generators):
    """Their symbols are the slots of `Statistics`."""

    def __init__(self, statistics: Statistics, init: str, hidden_size: int) -> None:
        self._statistics = statistics
        self.hidden_size = hidden_size
        self.symbols = statistics.size + 1
        self.padding = statistics.size
        logits = _initial_logits(statistics, init)
        self.models = {
            Side.PLAIN: TableGenerator.of(logits, "plain"),
            Side.CIPHER: TableGenerator.of(logits.transpose(0, 2, 1), "cipher"),
        }
        self.weights = named_weights(generator=self.models.values())
        self.state = {"key": tf.Variable(self.key(Side.PLAIN), trainable=False)}

    def table(self, into: Side) -> tf.Tensor:
        """P(output | phase, input), [period, symbols, symbols]."""
        return with_padding(balanced(self.models[into].table.kernel))

    def encode(self, side: Side, text: Sentences) -> Sentences:
        return substitute(text, self._statistics.slots(side))

    def __call__(self, into: Side, sentences: tf.Tensor) -> tf.Tensor:
        phases = np.arange(sentences.shape[1]) % self._statistics.period
        return tf.einsum("btm,tmn->btn", sentences, tf.gather(self.table(into), phases))

    def key(self, into: Side) -> np.ndarray:
        return self._statistics.key(self.table(into).numpy()[:, :-1, :-1], into)

    def translate(self, into: Side, text: Sentences) -> Sentences:
        return substitute(text, self.key(into))

    def read(self, into: Side, text: Sentences, targets: Sentences) -> tuple[Sentences, np.ndarray]:
        sources = self.encode(into.other, text).ids
        outputs = self.encode(into, targets).ids
        known = (sources >= 0) & (outputs >= 0) & (targets.ids > 0)
        phases = text.positions % self._statistics.period
        chances = known * self.table(into).numpy()[phases, sources, outputs]
        return self.translate(into, text), chances

    def before_checkpoint(self) -> None:
        self.state["key"].assign(self.key(Side.PLAIN))
