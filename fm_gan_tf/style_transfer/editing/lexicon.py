"""What may take the place of a phrase: its partners in a transport plan, or what fits the gap."""

import dataclasses
import functools
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.language_modeling.packed_ngrams import BITS, Phrase, pack, places, unpack
from fm_gan_tf.ot import IPOT
from fm_gan_tf.ot.costs import cosine_cost

_RATIO = 2.0  # a phrase marks a style if it is this many times as common there
_LEAST_COUNT = 3
_MOST_WORDS, _MOST_PAIRS = 1500, 1000  # of each style's markers in the plan
_NEIGHBOURS = 1000  # the commonest words, whose counts beside a phrase are its features
_MASS_POWER = 0.7
_PARTNERS, _FILLERS, _PLAIN_FILLERS = 16, 6, 3
EPSILON = 0.05  # of the entropic plan
_ITERATIONS = 10


class Occurrences(NamedTuple):
    """Phrases of one or two words, each with the word on either side."""

    left: np.ndarray
    phrases: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, windows: Sentences, editable: np.ndarray) -> Self:
        ids = windows.ids
        one = np.flatnonzero(editable[ids])
        two = one[editable[ids[one + 1]]]
        parts = (
            (ids[one - 1], ids[one], ids[one + 1]),
            (ids[two - 1], pack(ids[two], ids[two + 1]), ids[two + 2]),
        )
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def markers(own: Occurrences, other: Occurrences) -> tuple[np.ndarray, np.ndarray]:
    """The phrases that mark a style, sorted, and their counts."""
    phrases, counts = np.unique(own.phrases, return_counts=True)
    elsewhere = np.bincount(places(phrases, other.phrases) + 1, minlength=len(phrases) + 1)[1:]
    commoner = counts * len(other.phrases) >= _RATIO * (elsewhere + 0.5) * len(own.phrases)
    chosen = commoner & (counts >= _LEAST_COUNT)
    return phrases[chosen], counts[chosen]


@dataclasses.dataclass(frozen=True)
class Choices:
    """For each key, a few phrases and their probabilities."""

    keys: np.ndarray  # sorted, with repeats
    phrases: np.ndarray
    chances: np.ndarray

    @classmethod
    def best(cls, keys: np.ndarray, phrases: np.ndarray, chances: np.ndarray, most: int) -> Self:
        order = np.lexsort((-chances, keys))
        ranks = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
        kept = order[ranks < most]
        return cls(keys[kept], phrases[kept], chances[kept].astype(np.float32))

    @functools.cached_property
    def _found(self) -> dict[Phrase, dict[Phrase, float]]:
        return {}

    def __getitem__(self, words: Phrase) -> dict[Phrase, float]:
        if words not in self._found:
            key = int(pack(*words))
            rows = slice(*self.keys.searchsorted([key, key + 1]))
            if rows.start == rows.stop:
                return {}
            phrases = map(unpack, self.phrases[rows].tolist())
            self._found[words] = dict(zip(phrases, self.chances[rows].tolist(), strict=True))
        return self._found[words]


def _commonest_in(gaps: np.ndarray, phrases: np.ndarray, most: int) -> Choices:
    keys, counts = np.unique(pack(gaps, 0, 0) | phrases, return_counts=True)
    gaps, phrases = np.divmod(keys, 2 ** (2 * BITS))
    _, gap_of = np.unique(gaps, return_inverse=True)
    return Choices.best(gaps, phrases, counts / np.bincount(gap_of, counts)[gap_of], most)


def fillers(text: Occurrences, marking: np.ndarray) -> Choices:
    """The phrases that are commonest between two words, after one, and before one.

    In a key, 0 stands for any word. Plain phrases count too: `worse than` needs `better`.
    """
    marks = places(marking, text.phrases) >= 0
    plain = ~marks & (text.phrases < 2**BITS)
    parts = [
        _commonest_in(gaps[at], text.phrases[at], most)
        for gaps in (pack(text.left, text.right), pack(text.left, 0), text.right)
        for at, most in ((marks, _FILLERS), (plain, _PLAIN_FILLERS))
    ]
    joined = zip(*((x.keys, x.phrases, x.chances) for x in parts), strict=True)
    keys, phrases, chances = map(np.concatenate, joined)
    return Choices.best(keys, phrases, chances, _FILLERS + _PLAIN_FILLERS)


def _commonest(phrases: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(-counts, kind="stable")
    single = phrases[order] < 2**BITS
    kept = np.sort([*order[single][:_MOST_WORDS], *order[~single][:_MOST_PAIRS]]).astype(int)
    return phrases[kept], counts[kept]


def _features(text: Occurrences, phrases: np.ndarray) -> np.ndarray:
    """A phrase's feature is the square root of its neighbours' counts."""
    rows, sides = places(phrases, text.phrases), []
    for words in (text.left, text.right):
        at = (rows >= 0) & (words < _NEIGHBOURS)
        entries = (np.ones(at.sum()), (rows[at], words[at]))
        sides.append(scipy.sparse.coo_array(entries, (len(phrases), _NEIGHBOURS)).toarray())
    return np.sqrt(np.hstack(sides), dtype=np.float32)


def plan(cost: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """IPOT stopped early gives the entropic plan at beta / iterations, which has runners-up."""
    return IPOT(EPSILON * _ITERATIONS, _ITERATIONS, 3, tolerance=None)(cost, rows, columns).numpy()


def partners(
    texts: list[Occurrences], marking: list[tuple[np.ndarray, np.ndarray]], pairing: str
) -> list[Choices]:
    """For each target style, where the plan of Eq. 3 moves each marker of the other style.

    `pairing` may also be `nearest`, which drops the plan's marginals.
    """
    phrases, counts = zip(*(_commonest(*each) for each in marking), strict=True)
    if not all(map(len, phrases)):
        return [Choices(*np.zeros((3, 0), int))] * 2
    cost = cosine_cost(*map(_features, texts, phrases)).numpy()
    if pairing == "nearest":
        moves = np.exp(-cost / EPSILON)
    else:
        moves = plan(cost, *(n**_MASS_POWER for n in counts))
    found = []
    for sources, targets, moved in ((*phrases[::-1], moves.T), (*phrases, moves)):
        best = np.argsort(-moved, axis=1)[:, :_PARTNERS]
        chances = np.take_along_axis(moved, best, 1) / moved.sum(1, keepdims=True)
        keys = np.repeat(sources, best.shape[1])
        found.append(Choices(keys, targets[best.ravel()], chances.ravel()))
    return found
