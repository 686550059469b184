"""Checks a run's reading line by line, and finds the key's phase again where it has slipped."""

import numpy as np
import scipy.sparse

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.data.statistics import Statistics
from fm_gan_tf.messages import note_lines
from fm_gan_tf.metrics.stretches import best_path, worst_stretch

_UNSEEN = 0.1  # the weight of a word's own frequency, beside that of its pair
_BROKEN = 4.0  # a stretch is gibberish once it is as bad as this many random symbols
_SLIP, _NEW_LINE, _OUT_OF_STEP = 10.0, 1.0, 4.0  # nats


class Proofreader:
    """By the plaintext's pairs of adjacent symbols."""

    def __init__(self, statistics: Statistics) -> None:
        edge = statistics.size
        self._pairs = sum(statistics.pairs[Side.PLAIN], scipy.sparse.csr_array((edge + 1,) * 2))
        self._slots, self._totals = statistics.slots(Side.PLAIN)[0], self._pairs.sum(1)
        self._shares = (self._totals + 0.5) / (self._totals + 0.5).sum()
        seen = self._pairs.tocoo()
        real = np.average(self._pair_nats(seen.row, seen.col), weights=seen.data)
        random = np.random.default_rng(0).integers(edge, size=(2, 2000))
        self._noise = self._pair_nats(*random).mean()
        self._limit = (real + self._noise) / 2

    def _pair_nats(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        follows = self._pairs[first, second] / np.maximum(self._totals[first], 1)
        return -np.log((1 - _UNSEEN) * follows + _UNSEEN * self._shares[second])

    def _nats(self, reading: Sentences) -> np.ndarray:
        slots, edge = self._slots[reading.ids], len(self._totals) - 1
        before = np.where(
            (reading.positions == 0) | (np.roll(slots, 1) < 0), edge, np.roll(slots, 1)
        )
        return np.where(slots < 0, self._noise, self._pair_nats(before, np.maximum(slots, 0)))

    def _broken_lines(self, reading: Sentences) -> list[int]:
        excess, most = self._nats(reading) - self._limit, _BROKEN * (self._noise - self._limit)
        doubted = np.flatnonzero(np.bincount(reading.owners, excess.clip(0)) > most).tolist()
        spans = ((n, excess[reading.starts[n] :][: reading.lengths[n]]) for n in doubted)
        return [number for number, line in spans if worst_stretch(line)[2] > most]

    def __call__(
        self, cipher: Sentences, reading: Sentences, key: np.ndarray | None, runs_on: bool
    ) -> Sentences:
        if not len(cipher.ids):
            return reading
        broken = self._broken_lines(reading)
        if key is not None and len(key) > 1 and 100 * len(broken) > len(cipher):
            places, offsets = np.arange(len(cipher.ids)), np.arange(len(key))
            readings = key[(places + offsets[:, None]) % len(key), cipher.ids]
            costs = np.transpose([self._nats(cipher.with_ids(each)) for each in readings])
            starts = cipher.positions == 0
            if not runs_on:
                costs[starts] += _OUT_OF_STEP * ((places[starts, None] + offsets) % len(key) > 0)
            path = best_path(costs, np.where(starts & (not runs_on), _NEW_LINE, _SLIP))
            broken = self._broken_lines(reading := cipher.with_ids(readings[path, places]))
        note_lines("Unread, or unlike the plaintext", [number + 1 for number in broken])
        return reading
