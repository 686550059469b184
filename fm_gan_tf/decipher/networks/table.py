"""--generator=table: a soft substitution for each phase."""

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.ciphers import substitute
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.data.statistics import Statistics
from fm_gan_tf.decipher.methods import word_fmd
from fm_gan_tf.decipher.networks.base import Generators
from fm_gan_tf.decipher.networks.settings import TableSettings
from fm_gan_tf.decipher.settings import WordFmdSettings
from fm_gan_tf.models.table import TableGenerator, balanced
from fm_gan_tf.training.weights import named_weights


def _initial_logits(statistics: Statistics, init: str) -> np.ndarray:
    if init == "word_fmd":
        return np.log(word_fmd.solve(statistics, WordFmdSettings()) + 0.1 / statistics.size)
    return statistics.frequency_gaps() * (-2.0 if init == "frequency" else 0.0)


def with_padding(table: tf.Tensor) -> tf.Tensor:
    """Adds a last row and column to [phases, inputs, outputs]: padding, which maps to itself."""
    row, column = (tf.one_hot(size, size + 1) for size in table.shape[1:])
    return tf.pad(table, [[0, 0], [0, 1], [0, 1]]) + row[:, None] * column


class TableGenerators(Generators):
    """Their symbols are the slots of `Statistics`."""

    def __init__(self, statistics: Statistics, settings: TableSettings) -> None:
        self._statistics, self.hidden_size = statistics, settings.hidden_size
        self.symbols, self.padding = statistics.size + 1, statistics.size
        logits = _initial_logits(statistics, settings.init)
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
        sources, outputs = self.encode(into.other, text).ids, self.encode(into, targets).ids
        known = (sources >= 0) & (outputs >= 0) & (targets.ids > 0)
        phases = text.positions % self._statistics.period
        chances = known * self.table(into).numpy()[phases, sources, outputs]
        return self.translate(into, text), chances

    def before_checkpoint(self) -> None:
        self.state["key"].assign(self.key(Side.PLAIN))
