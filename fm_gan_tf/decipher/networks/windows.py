"""--critic=windows: text is judged two adjacent symbols at a time."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.data.statistics import Statistics
from fm_gan_tf.decipher.networks.base import Batches, Critics, RoundTrip
from fm_gan_tf.decipher.networks.table import TableGenerators
from fm_gan_tf.models.table import WindowExtractor
from fm_gan_tf.nn.layers import dense
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.relaxations import sample_rows, straight_through
from fm_gan_tf.training.weights import named_weights


class Windows(NamedTuple):
    """Generated ones remember their origin, for the gradient."""

    phases: tf.Tensor  # [batch, 2]: which of the generators' tables reads each symbol.
    slots: tf.Tensor  # [batch, 2]
    origins: tf.Tensor | None = None  # The real slots that they were translated from.
    tables: tuple[tf.Tensor, ...] = ()  # Those applied since, in order.


class WindowBatches(Batches[Windows]):
    """Windows from anywhere in the text, for generators that have a table for each phase."""

    snapshot_shape = (2, 2)

    def __init__(self, generators: TableGenerators, statistics: Statistics, rarity: float) -> None:
        self._generators = generators
        self._statistics = statistics
        self._rarity = rarity
        # A plain word means the same in every phase; a cipher symbol does not.
        self.phases = {Side.PLAIN: 1, Side.CIPHER: statistics.period}

    def _pool(self, side: Side) -> tuple[tf.Tensor, tf.Tensor]:
        """The distinct windows [n, (phase, first, second)], and their distribution function.

        By count alone, a batch would be mostly the commonest words. Discounting them reads only
        frequencies, which the true key preserves, so both sides still match under it.
        """
        discount = np.maximum(self._statistics.counts(side), 1) ** -self._rarity
        windows = []
        weights = []
        for phase, matrix in enumerate(self._statistics.pairs[side]):
            pairs = matrix.tocoo()
            following = (phase + 1) % self._statistics.period
            windows.append(np.stack([np.full(pairs.nnz, phase), pairs.row, pairs.col], 1))
            weights.append(pairs.data * discount[phase, pairs.row] * discount[following, pairs.col])
        totals = np.cumsum(np.concatenate(weights))
        return tf.constant(np.concatenate(windows), tf.int32), tf.constant(totals / totals[-1])

    def dataset(self, size: int, seed: int, first: int) -> tf.data.Dataset:
        pools = {side: self._pool(side) for side in Side}

        def draw(number: tf.Tensor) -> dict[str, tf.Tensor]:
            batch = {}
            for side, (windows, totals) in pools.items():
                uniform = tf.cast(Rng(seed, number).named(side).uniform([size]), tf.float64)
                batch[side.value] = tf.gather(windows, tf.searchsorted(totals, uniform))
            return batch

        return tf.data.Dataset.counter(first).map(draw).prefetch(4)

    def round_trip(self, batch: Any, rng: Rng) -> dict[Side, RoundTrip[Windows]]:
        tables = {side: self._generators.table(side) for side in Side}

        def generate(into: Side, windows: Windows) -> Windows:
            table = tables[into]
            symbols = table.shape[-1]
            uniform = rng.named(f"{into}{len(windows.tables)}").uniform(windows.slots.shape)
            rows = windows.phases * symbols + windows.slots
            slots = sample_rows(tf.reshape(table, [-1, symbols]), rows, uniform)
            origins = windows.slots if windows.origins is None else windows.origins
            return Windows(windows.phases, slots, origins, (*windows.tables, table))

        real = {}
        for side in Side:
            first_phases = batch[side][:, :1]
            phases = (first_phases + np.arange(2, dtype=np.int32)) % self._statistics.period
            real[side] = Windows(phases, batch[side][:, 1:])
        fake = {side: generate(side, real[side.other]) for side in Side}
        cycled = {side: generate(side, fake[side.other]) for side in Side}
        return {side: RoundTrip(real[side], fake[side], cycled[side]) for side in Side}

    def cycle_errors(self, trip: RoundTrip[Windows]) -> tf.Tensor:
        there, back = trip.cycled.tables
        symbols = there.shape[-1]
        errors = tf.reshape(tf.eye(symbols) - there @ back, [-1, symbols])
        return tf.gather(errors, trip.real.phases * symbols + trip.real.slots)

    def snapshot(self, text: Windows) -> tf.Tensor:
        return tf.cast(tf.stack([text.phases, text.slots], 1), tf.float32)

    def recall(self, snapshot: tf.Tensor) -> Windows:
        return Windows(*tf.unstack(tf.cast(snapshot, tf.int32), axis=1))


class WindowCritics(Critics[Windows]):
    """`phases` is how many meanings a symbol has on each side."""

    def __init__(
        self,
        symbols: int,
        hidden: int,
        phases: Mapping[Side, int],
        feature_size: int,
        window: int = 2,
    ) -> None:
        self._symbols = symbols
        self._width = feature_size
        sizes = (symbols, hidden, feature_size, window)
        self.extractors = {s: WindowExtractor(phases[s], *sizes, name=s.value) for s in Side}
        self.heads = {side: dense(feature_size, 1, side.value) for side in Side}
        self.weights = named_weights(extractor=self.extractors.values())
        self.head_weights = named_weights(head=self.heads.values())

    def symbol_vectors(self, side: Side) -> tf.Tensor:
        return tf.reshape(self.extractors[side].factors(), [self._symbols, -1, self._width])

    def _look_up(self, factors: tf.Tensor, phases: tf.Tensor, slots: tf.Tensor) -> tf.Tensor:
        rows = (phases % factors.shape[0] * self._symbols + slots) * 2 + [0, 1]
        return tf.gather(tf.reshape(factors, [-1, self._width]), rows)

    def embed(self, side: Side, text: Windows) -> tf.Tensor:
        factors = self.extractors[side].factors()
        hard = self._look_up(factors, text.phases, text.slots)
        if not text.tables:
            return hard
        # The gradient is that of the factors which the tables would give on average.
        expected = tf.stop_gradient(factors)
        for table in reversed(text.tables):
            expected = table @ expected
        return straight_through(hard, self._look_up(expected, text.phases, text.origins))
