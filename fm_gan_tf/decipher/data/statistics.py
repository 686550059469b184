"""Counts of adjacent symbols: all that the table-based methods read of the text."""

import dataclasses
from collections.abc import Mapping
from typing import Self

import numpy as np
import scipy.sparse

from fm_gan_tf.data.sentences import PAD, Sentences
from fm_gan_tf.data.unpaired import Side, Unpaired


@dataclasses.dataclass(frozen=True)
class Statistics:
    """The problem made square: each side has `size` slots in each phase.

    Symbols that occur get slots in random order, so no method can profit from the order of
    ids. The side with fewer symbols has spare slots. Slot `size` is the edge of a sentence.
    """

    ids: dict[Side, np.ndarray]  # [period, size]: the id in each slot, or PAD in a spare one
    pairs: dict[Side, list[scipy.sparse.csr_array]]  # by the first symbol's phase
    vocabulary_sizes: dict[Side, int]

    @classmethod
    def count(cls, text: Unpaired, period: int, sizes: dict[Side, int], seed: int) -> Self:
        rng = np.random.default_rng(seed)
        phases = text.cipher.positions % period
        present = {
            Side.PLAIN: [rng.permutation(np.unique(text.plain.ids))] * period,
            Side.CIPHER: [
                rng.permutation(np.unique(text.cipher.ids[phases == p])) for p in range(period)
            ],
        }
        size = max(len(symbols) for side in Side for symbols in present[side])
        ids = {
            side: np.array([np.pad(symbols, (0, size - len(symbols))) for symbols in present[side]])
            for side in Side
        }
        pairs = {side: _count_pairs(getattr(text, side), ids[side], sizes[side]) for side in Side}
        return cls(ids, pairs, sizes)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], sizes: dict[Side, int]) -> Self:
        ids, pairs = {side: arrays[f"{side}_ids"] for side in Side}, {}
        period, edge = ids[Side.PLAIN].shape
        for side in Side:
            rows, columns, counts = arrays[f"{side}_pairs"]
            shape = (period * (edge + 1), edge + 1)
            stacked = scipy.sparse.csr_array((counts.astype(float), (rows, columns)), shape)
            pairs[side] = [stacked[p * (edge + 1) : (p + 1) * (edge + 1)] for p in range(period)]
        return cls(ids, pairs, sizes)

    def to_arrays(self) -> dict[str, np.ndarray]:
        stacked = {side: scipy.sparse.vstack(self.pairs[side]).tocoo() for side in Side}
        pairs = {
            f"{s}_pairs": np.array([x.row, x.col, x.data], np.int64) for s, x in stacked.items()
        }
        return pairs | {f"{side}_ids": self.ids[side] for side in Side}

    def counts_by_id(self, side: Side) -> np.ndarray:
        """[period, vocabulary]"""
        slots = self.slots(side)
        return (np.take_along_axis(self.counts(side), slots, 1) * (slots >= 0)).astype(np.int64)

    def pair_match(self, key: np.ndarray) -> float:
        """From 0 to 1: how alike the pairs of the plaintext and of `key`'s reading are in their
        frequencies (the Bhattacharyya coefficient). It needs no answers."""
        shares, size = [], self.vocabulary_sizes[Side.PLAIN]
        read = np.take_along_axis(key, self.ids[Side.CIPHER], 1)
        for side, words in ((Side.PLAIN, self.ids[Side.PLAIN]), (Side.CIPHER, read)):
            words = np.pad(words, [(0, 0), (0, 1)])  # the edge of a sentence
            total = scipy.sparse.csr_array((size, size))
            for phase, pairs in enumerate(each.tocoo() for each in self.pairs[side]):
                places = words[phase][pairs.row], words[(phase + 1) % self.period][pairs.col]
                total += scipy.sparse.csr_array((pairs.data, places), total.shape)
            shares.append(total / total.sum())
        return float((shares[0] * shares[1]).sqrt().sum())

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
        plain = self.counts(Side.PLAIN)[:, :-1].sum(axis=0, keepdims=True)
        cipher = self.counts(Side.CIPHER)[:, :-1]
        plain, cipher = (
            np.log((n + 0.5) / (n + 0.5).sum(1, keepdims=True)) for n in (plain, cipher)
        )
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
    first = np.concatenate([slots, np.full(len(text), edge)])
    second = np.concatenate([following, slots[text.starts]])
    phases = np.concatenate([phases, np.full(len(text), period - 1)])
    shape = (edge + 1, edge + 1)
    return [
        scipy.sparse.csr_array((np.ones(chosen.sum()), (first[chosen], second[chosen])), shape)
        for chosen in (phases == phase for phase in range(period))
    ]
