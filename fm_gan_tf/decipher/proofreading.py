"""Checks a run's reading line by line, and finds the key's phase again where it has slipped."""

import numpy as np
import scipy.sparse

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.data.statistics import Statistics
from fm_gan_tf.messages import note_lines
from fm_gan_tf.metrics.stretches import best_path, worst_stretch
from fm_gan_tf.smoothing import jelinek_mercer, unigram

_BACKOFF = 0.1  # the weight of a word's own frequency, beside that of its pair
_BROKEN = 4.0  # a stretch is gibberish once it is as bad as this many random symbols
_RANDOM_PAIRS = 2000  # drawn to learn what gibberish costs
_MOST_BROKEN_PERCENT = 1  # of the lines; with more, the phase may have slipped

# What it costs, in nats, to change the key's phase within a line, to change it at a line's start,
# and to begin a line at any phase but the first.
_SLIP = 10.0
_NEW_LINE = 1.0
_OUT_OF_STEP = 4.0


class Proofreader:
    """Judges a reading by the plaintext's pairs of adjacent symbols."""

    def __init__(self, statistics: Statistics) -> None:
        self._edge = statistics.size  # the slot that stands before and after a sentence
        no_pairs = scipy.sparse.csr_array((self._edge + 1, self._edge + 1))
        self._pairs = sum(statistics.pairs[Side.PLAIN], no_pairs)
        self._slots = statistics.slots(Side.PLAIN)[0]
        self._totals = self._pairs.sum(1)
        self._shares = unigram(self._totals)

        seen = self._pairs.tocoo()
        real_nats = np.average(self._pair_nats(seen.row, seen.col), weights=seen.data)
        first, second = np.random.default_rng(0).integers(self._edge, size=(2, _RANDOM_PAIRS))
        self._noise_nats = self._pair_nats(first, second).mean()
        self._limit = (real_nats + self._noise_nats) / 2

    def _pair_nats(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        counts = self._pairs[first, second]
        return -np.log(jelinek_mercer(counts, self._totals[first], self._shares[second], _BACKOFF))

    def _nats(self, reading: Sentences) -> np.ndarray:
        """What each token costs. One that the plaintext lacks costs as much as gibberish."""
        slots = self._slots[reading.ids]
        before = np.roll(slots, 1)
        before[(reading.positions == 0) | (before < 0)] = self._edge
        nats = self._pair_nats(before, np.maximum(slots, 0))
        return np.where(slots < 0, self._noise_nats, nats)

    def _broken_lines(self, reading: Sentences) -> list[int]:
        excess = self._nats(reading) - self._limit
        most = _BROKEN * (self._noise_nats - self._limit)
        # No stretch of a line is worse than the sum of its bad tokens, which is quick to find.
        bounds = np.bincount(reading.owners, excess.clip(0))
        broken = []
        for line in np.flatnonzero(bounds > most).tolist():
            start = reading.starts[line]
            _, _, worst = worst_stretch(excess[start : start + reading.lengths[line]])
            if worst > most:
                broken.append(line)
        return broken

    def _back_in_step(self, cipher: Sentences, key: np.ndarray, runs_on: bool) -> Sentences:
        """Reads the text at every offset of the key, and takes the best path through those."""
        period = len(key)
        places = np.arange(len(cipher.ids))
        offsets = np.arange(period)
        readings = key[(places + offsets[:, None]) % period, cipher.ids]
        costs = np.transpose([self._nats(cipher.with_ids(each)) for each in readings])
        changes = np.full(len(places), _SLIP)
        if not runs_on:
            starts = cipher.positions == 0
            phases = (places[starts, None] + offsets) % period
            costs[starts] += np.where(phases > 0, _OUT_OF_STEP, 0)
            changes[starts] = _NEW_LINE
        return cipher.with_ids(readings[best_path(costs, changes), places])

    def __call__(
        self, cipher: Sentences, reading: Sentences, key: np.ndarray | None, runs_on: bool
    ) -> Sentences:
        if not len(cipher.ids):
            return reading
        broken = self._broken_lines(reading)
        many_broken = 100 * len(broken) > _MOST_BROKEN_PERCENT * len(cipher)
        if many_broken and key is not None and len(key) > 1:
            reading = self._back_in_step(cipher, key, runs_on)
            broken = self._broken_lines(reading)
        note_lines("Unread, or unlike the plaintext", [number + 1 for number in broken])
        return reading
