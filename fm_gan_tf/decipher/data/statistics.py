"""Counts of adjacent symbols: all that the table-based methods read of the text."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Self

import numpy as np
import scipy.linalg
import scipy.sparse

from fm_gan_tf.data.sentences import PAD, Sentences
from fm_gan_tf.data.unpaired import Side, Unpaired
from fm_gan_tf.smoothing import unigram

# A first guess gives a pairing the logit of minus this times the gap between its log frequencies.
FREQUENCY_SHARPNESS = 2.0


@dataclasses.dataclass(frozen=True)
class Statistics:
    """The problem made square: each side has `size` slots in each phase.

    Symbols that occur get slots in random order, so no method can profit from the order of
    ids. The side with fewer symbols has spare slots. Slot `size` is the edge of a sentence.
    """

    ids: dict[Side, np.ndarray]  # [period, size]: the id in each slot, or PAD in a spare one.
    pairs: dict[Side, list[scipy.sparse.csr_array]]  # By the first symbol's phase.
    vocabulary_sizes: dict[Side, int]

    @classmethod
    def count(cls, text: Unpaired, period: int, sizes: dict[Side, int], seed: int) -> Self:
        rng = np.random.default_rng(seed)
        phases = text.cipher.positions % period
        present = {Side.PLAIN: [rng.permutation(np.unique(text.plain.ids))] * period}
        present[Side.CIPHER] = [
            rng.permutation(np.unique(text.cipher.ids[phases == phase])) for phase in range(period)
        ]
        size = max(map(len, present[Side.PLAIN] + present[Side.CIPHER]))
        ids = {}
        for side in Side:
            ids[side] = np.array([np.pad(each, (0, size - len(each))) for each in present[side]])
        pairs = {side: _count_pairs(getattr(text, side), ids[side], sizes[side]) for side in Side}
        return cls(ids, pairs, sizes)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], sizes: dict[Side, int]) -> Self:
        ids = {side: arrays[f"{side}_ids"] for side in Side}
        period, size = ids[Side.PLAIN].shape
        width = size + 1
        pairs = {}
        for side in Side:
            rows, columns, counts = arrays[f"{side}_pairs"]
            shape = (period * width, width)
            stacked = scipy.sparse.csr_array((counts.astype(float), (rows, columns)), shape)
            pairs[side] = [stacked[phase * width : (phase + 1) * width] for phase in range(period)]
        return cls(ids, pairs, sizes)

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {}
        for side in Side:
            stacked = scipy.sparse.vstack(self.pairs[side]).tocoo()
            arrays[f"{side}_pairs"] = np.array([stacked.row, stacked.col, stacked.data], np.int64)
            arrays[f"{side}_ids"] = self.ids[side]
        return arrays

    def plain_pairs(self) -> scipy.sparse.csr_array:
        """[size + 1, size + 1], over all phases, since a plain word has one slot in them all."""
        return sum(self.pairs[Side.PLAIN], scipy.sparse.csr_array((self.size + 1, self.size + 1)))

    def read_neighbours(self, key: np.ndarray, phase: int) -> tuple[np.ndarray, np.ndarray]:
        """How often each word stands before, and after, each cipher symbol of a phase.

        The neighbours are read by `key`, [period, cipher slot, plain slot]. Both results are
        [size + 1, size + 1], since the edge of a sentence is read as itself.
        """
        pairs = self.pairs[Side.CIPHER]
        previous = scipy.linalg.block_diag(key[phase - 1], 1)
        following = scipy.linalg.block_diag(key[(phase + 1) % self.period], 1)
        return pairs[phase - 1].T @ previous, pairs[phase] @ following

    def counts_by_id(self, side: Side) -> np.ndarray:
        """[period, vocabulary]"""
        slots = self.slots(side)
        return (np.take_along_axis(self.counts(side), slots, 1) * (slots >= 0)).astype(np.int64)

    def pair_match(self, key: np.ndarray) -> float:
        """From 0 to 1: how alike the plaintext and `key`'s reading are in their adjacent pairs.

        It is the Bhattacharyya coefficient of their frequencies, and needs no answers.
        """
        real = self._pair_shares(Side.PLAIN, self.ids[Side.PLAIN])
        read = self._pair_shares(Side.CIPHER, np.take_along_axis(key, self.ids[Side.CIPHER], 1))
        return float((real * read).sqrt().sum())

    def pair_distance(self, key: np.ndarray) -> float:
        """The Hellinger distance between the same frequencies. It falls as the key is found."""
        return math.sqrt(max(1 - self.pair_match(key), 0))

    def _pair_shares(self, side: Side, words: np.ndarray) -> scipy.sparse.csr_array:
        """The frequency of each pair of plain ids, if a side's slots mean `words`."""
        words = np.pad(words, [(0, 0), (0, 1)])  # The edge of a sentence means PAD.
        size = self.vocabulary_sizes[Side.PLAIN]
        total = scipy.sparse.csr_array((size, size))
        for phase, matrix in enumerate(self.pairs[side]):
            pairs = matrix.tocoo()
            firsts = words[phase][pairs.row]
            seconds = words[(phase + 1) % self.period][pairs.col]
            total += scipy.sparse.csr_array((pairs.data, (firsts, seconds)), total.shape)
        return total / total.sum()

    @property
    def period(self) -> int:
        return self.ids[Side.PLAIN].shape[0]

    @property
    def size(self) -> int:
        return self.ids[Side.PLAIN].shape[1]

    def counts(self, side: Side) -> np.ndarray:
        """[period, size + 1]; the edge counts where a sentence ends or begins."""
        firsts = np.array([pairs.sum(axis=1) for pairs in self.pairs[side]])
        firsts[:, -1] = self.pairs[side][-1][[-1]].sum() / self.period
        return firsts

    def frequency_gaps(self) -> np.ndarray:
        """|log f(cipher symbol) - log f(plain symbol)|, [period, size, size]."""
        plain = np.log(unigram(self.counts(Side.PLAIN)[:, :-1].sum(axis=0, keepdims=True)))
        cipher = np.log(unigram(self.counts(Side.CIPHER)[:, :-1]))
        return np.abs(cipher[:, :, None] - plain[:, None, :]).astype(np.float32)

    def slots(self, side: Side) -> np.ndarray:
        """[period, vocabulary]: the slot of each id, or -1."""
        return _slots(self.ids[side], self.vocabulary_sizes[side])

    def key(self, scores: np.ndarray, into: Side = Side.PLAIN) -> np.ndarray:
        """The best-scoring id for each id of the other side; PAD for one that never occurred.

        `scores` is [period, size, size], with the slots of `into` last. Where that would be too
        large, it is the best slots themselves, [period, size].
        """
        targets = self.ids[into]
        if scores.ndim == 2:
            best = np.where(np.take_along_axis(targets, scores, 1) == PAD, 0, scores)
        else:
            best = np.where(targets[:, None, :] == PAD, -np.inf, scores).argmax(axis=-1)
        slots = self.slots(into.other)
        chosen = np.take_along_axis(np.take_along_axis(targets, best, 1), slots, 1)
        return np.where(slots < 0, PAD, chosen).astype(np.int32)


def _slots(ids: np.ndarray, vocabulary_size: int) -> np.ndarray:
    slots = np.full((len(ids), vocabulary_size), -1)
    np.put_along_axis(slots, ids, np.arange(ids.shape[1]), 1)
    slots[:, PAD] = -1
    return slots


def _count_pairs(
    text: Sentences, ids: np.ndarray, vocabulary_size: int
) -> list[scipy.sparse.csr_array]:
    period, edge = ids.shape
    phases = text.positions % period
    slots = _slots(ids, vocabulary_size)[phases, text.ids]
    following = np.roll(slots, -1)
    following[text.starts + text.lengths - 1] = edge
    # Each sentence also has the pair of its edge and its first symbol.
    first = np.concatenate([slots, np.full(len(text), edge)])
    second = np.concatenate([following, slots[text.starts]])
    phases = np.concatenate([phases, np.full(len(text), period - 1)])
    shape = (edge + 1, edge + 1)
    pairs = []
    for phase in range(period):
        chosen = phases == phase
        places = (first[chosen], second[chosen])
        pairs.append(scipy.sparse.csr_array((np.ones(chosen.sum()), places), shape))
    return pairs
