"""The table architecture: a substitution for each phase, judged on windows of two symbols."""

from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf.data.ciphers import substitute
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.nn.noise import Noise
from fm_gan_tf.nn.relaxations import sample_rows, straight_through
from fm_gan_tf.tasks.decipher import word_fmd
from fm_gan_tf.tasks.decipher.architecture import Architecture, Views
from fm_gan_tf.tasks.decipher.problem import Side, Unpaired
from fm_gan_tf.tasks.decipher.settings import TableSettings, WordFmdSettings
from fm_gan_tf.tasks.decipher.statistics import Statistics
from fm_gan_tf.tasks.decipher.table_models import TableGenerator, WindowExtractor
from fm_gan_tf.training.checkpoints import named_weights


class Windows(NamedTuple):
    """Pairs of adjacent symbols. Generated ones remember their origin, for the gradient."""

    phases: tf.Tensor  # [batch, 2]
    slots: tf.Tensor  # [batch, 2]
    origins: tf.Tensor | None = None  # the real slots that they were translated from
    tables: tuple[tf.Tensor, ...] = ()  # those applied since, in order


def _initial_logits(statistics: Statistics, init: str) -> np.ndarray:
    if init == "word_fmd":
        return np.log(word_fmd.solve(statistics, WordFmdSettings()) + 0.1 / statistics.size)
    return statistics.frequency_gaps() * (-2.0 if init == "frequency" else 0.0)


def _window_pool(statistics: Statistics, side: Side, rarity: float) -> tuple[tf.Tensor, tf.Tensor]:
    """The distinct windows [n, (phase, first, second)], and the distribution function to draw by.

    By count alone, a batch would be mostly the commonest words. Discounting them reads only
    frequencies, which the true key preserves, so both sides still match under it.
    """
    counts = statistics.counts(side)
    discount = np.maximum(counts, 1) ** -rarity
    windows, weights = [], []
    for phase, pairs in enumerate(matrix.tocoo() for matrix in statistics.pairs[side]):
        following = (phase + 1) % statistics.period
        windows.append(np.stack([np.full(pairs.nnz, phase), pairs.row, pairs.col], 1))
        weights.append(pairs.data * discount[phase, pairs.row] * discount[following, pairs.col])
    totals = np.cumsum(np.concatenate(weights))
    return tf.constant(np.concatenate(windows), tf.int32), tf.constant(totals / totals[-1])


class TableArchitecture(Architecture[Windows]):
    snapshot_shape = (2, 2)

    def __init__(self, statistics: Statistics, settings: TableSettings) -> None:
        self._statistics, self._settings = statistics, settings
        self._period, self._symbols = statistics.period, statistics.size + 1
        logits = _initial_logits(statistics, settings.init)
        self.generators = {
            Side.PLAIN: TableGenerator(logits, name="plain"),
            Side.CIPHER: TableGenerator(logits.transpose(0, 2, 1), name="cipher"),
        }
        # A plain word means the same in every phase; a cipher symbol does not.
        sizes = (self._symbols, settings.hidden_size, settings.feature_size)
        self.extractors = {
            Side.PLAIN: WindowExtractor(1, *sizes, name="plain"),
            Side.CIPHER: WindowExtractor(self._period, *sizes, name="cipher"),
        }
        self.heads = {side: keras.layers.Dense(1, name=side.value) for side in Side}
        for head in self.heads.values():
            head.build((None, settings.feature_size))
        self.generator_weights = named_weights(generator=self.generators.values())
        self.extractor_weights = named_weights(extractor=self.extractors.values())
        self.head_weights = named_weights(head=self.heads.values())
        self.state = {"key": tf.Variable(self.key(Side.PLAIN), trainable=False)}

    def batches(self, text: Unpaired, size: int, seed: int, first: int) -> tf.data.Dataset:
        pools = {side: _window_pool(self._statistics, side, self._settings.rarity) for side in Side}

        def draw(number: tf.Tensor) -> dict[str, tf.Tensor]:
            batch = {}
            for side, (windows, totals) in pools.items():
                uniform = tf.cast(Noise(seed, number).named(side).uniform([size]), tf.float64)
                batch[side.value] = tf.gather(windows, tf.searchsorted(totals, uniform))
            return batch

        return tf.data.Dataset.counter(first).map(draw).prefetch(4)

    def round_trip(self, batch: Any, noise: Noise) -> dict[Side, Views[Windows]]:
        tables = {side: generator.table() for side, generator in self.generators.items()}

        def generate(into: Side, windows: Windows) -> Windows:
            uniform = noise.named(f"{into}{len(windows.tables)}").uniform(windows.slots.shape)
            rows = windows.phases * self._symbols + windows.slots
            slots = sample_rows(tf.reshape(tables[into], [-1, self._symbols]), rows, uniform)
            origins = windows.slots if windows.origins is None else windows.origins
            return Windows(windows.phases, slots, origins, (*windows.tables, tables[into]))

        real = {
            side: Windows((batch[side][:, :1] + [0, 1]) % self._period, batch[side][:, 1:])
            for side in Side
        }
        fake = {side: generate(side, real[side.other]) for side in Side}
        return {s: Views(real[s], fake[s], generate(s, fake[s.other])) for s in Side}

    def _look_up(self, factors: tf.Tensor, phases: tf.Tensor, slots: tf.Tensor) -> tf.Tensor:
        rows = (phases % factors.shape[0] * self._symbols + slots) * 2 + [0, 1]
        return tf.gather(tf.reshape(factors, [-1, self._settings.feature_size]), rows)

    def embed(self, side: Side, text: Windows) -> tf.Tensor:
        factors = self.extractors[side].factors()
        hard = self._look_up(factors, text.phases, text.slots)
        if not text.tables:
            return hard
        expected = tf.stop_gradient(factors)
        for table in reversed(text.tables):
            expected = table @ expected
        return straight_through(hard, self._look_up(expected, text.phases, text.origins))

    def features(self, side: Side, embedded: tf.Tensor, noise: Noise) -> tf.Tensor:
        return self.extractors[side](embedded)

    def score(self, side: Side, embedded: tf.Tensor, noise: Noise) -> tf.Tensor:
        return self.heads[side](self.extractors[side](embedded))

    def one_hot_gaps(self, views: Views[Windows]) -> tf.Tensor:
        there, back = views.cycled.tables
        gaps = tf.reshape(tf.eye(self._symbols) - there @ back, [-1, self._symbols])
        return tf.gather(gaps, views.real.phases * self._symbols + views.real.slots)

    def snapshot(self, text: Windows) -> tf.Tensor:
        return tf.cast(tf.stack([text.phases, text.slots], 1), tf.float32)

    def recall(self, snapshot: tf.Tensor) -> Windows:
        return Windows(*tf.unstack(tf.cast(snapshot, tf.int32), axis=1))

    def key(self, into: Side) -> np.ndarray:
        return self._statistics.key(self.generators[into].table().numpy()[:, :-1, :-1], into)

    def translate(self, into: Side, text: Sentences) -> Sentences:
        return substitute(text, self.key(into))

    def probabilities(self, into: Side, text: Sentences, targets: Sentences) -> np.ndarray:
        sources = substitute(text, self._statistics.slots(into.other)).ids
        outputs = substitute(targets, self._statistics.slots(into)).ids
        table = self.generators[into].table().numpy()
        known = (sources >= 0) & (outputs >= 0) & (targets.ids > 0)
        return known * table[text.positions % self._period, sources, outputs]

    def before_checkpoint(self) -> None:
        self.state["key"].assign(self.key(Side.PLAIN))
