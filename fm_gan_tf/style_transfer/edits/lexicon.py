"""What may take the place of a phrase: its partners in a transport plan, or what fits the gap."""

import dataclasses
import functools
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.language_modeling import neighbours
from fm_gan_tf.language_modeling.packed_ngrams import BITS, Phrase, pack, unpack
from fm_gan_tf.ot.costs import cosine_cost
from fm_gan_tf.smoothing import places

ANY_WORD = 0  # In the key of a gap.

# A phrase marks a style if it is this many times as common there, and is not too rare.
_RATIO = 2.0
_LEAST_COUNT = 3

# The plan has at most so many of each style's markers.
_MOST_WORDS = 1500
_MOST_PAIRS = 1000
_NEIGHBOURS = 1000  # The commonest words, whose counts beside a phrase are its features.
_MASS_POWER = 0.7
_EPSILON = 0.05  # The plan is entropic, so that each marker has runners-up.

# How many choices are kept for each marker, or for each gap.
_PARTNERS = 16
_MARKED_FILLERS = 6
_PLAIN_FILLERS = 3


class Occurrences(NamedTuple):
    """Phrases of one or two words, each with the word on either side."""

    left: np.ndarray
    phrases: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, windows: Sentences, editable: np.ndarray) -> Self:
        ids = windows.ids
        words = np.flatnonzero(editable[ids])
        pairs = words[editable[ids[words + 1]]]
        return cls(
            left=np.concatenate([ids[words - 1], ids[pairs - 1]]),
            phrases=np.concatenate([ids[words], pack(ids[pairs], ids[pairs + 1])]),
            right=np.concatenate([ids[words + 1], ids[pairs + 2]]),
        )


class Markers(NamedTuple):
    phrases: np.ndarray  # Sorted.
    counts: np.ndarray


def markers(own: Occurrences, other: Occurrences) -> Markers:
    """The phrases that mark the style of `own`."""
    phrases, counts = np.unique(own.phrases, return_counts=True)
    found = places(phrases, other.phrases)
    elsewhere = np.bincount(found[found >= 0], minlength=len(phrases))
    is_commoner = counts * len(other.phrases) >= _RATIO * (elsewhere + 0.5) * len(own.phrases)
    chosen = is_commoner & (counts >= _LEAST_COUNT)
    return Markers(phrases[chosen], counts[chosen])


@dataclasses.dataclass(frozen=True)
class Choices:
    """For each key, a few phrases and their probabilities."""

    keys: np.ndarray  # Sorted, with repeats.
    phrases: np.ndarray
    chances: np.ndarray

    @classmethod
    def none(cls) -> Self:
        return cls(*np.zeros((3, 0), int))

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
            first, end = self.keys.searchsorted([key, key + 1])
            if first == end:
                return {}
            phrases = map(unpack, self.phrases[first:end].tolist())
            self._found[words] = dict(zip(phrases, self.chances[first:end].tolist(), strict=True))
        return self._found[words]


def _is_one_word(phrases: np.ndarray) -> np.ndarray:
    return phrases < 2**BITS


def _commonest_in(gaps: np.ndarray, phrases: np.ndarray, most: int) -> Choices:
    keys, counts = np.unique(pack(gaps, 0, 0) | phrases, return_counts=True)
    gaps, phrases = np.divmod(keys, 2 ** (2 * BITS))
    _, gap_of = np.unique(gaps, return_inverse=True)
    chances = counts / np.bincount(gap_of, counts)[gap_of]
    return Choices.best(gaps, phrases, chances, most)


def fillers(text: Occurrences, marking: np.ndarray) -> Choices:
    """The phrases that are commonest between two words, after one, and before one.

    Plain words count too, since `worse than` needs `better`.
    """
    is_marker = places(marking, text.phrases) >= 0
    is_plain = ~is_marker & _is_one_word(text.phrases)
    between_two = pack(text.left, text.right)
    after_one = pack(text.left, ANY_WORD)
    before_one = pack(ANY_WORD, text.right)
    parts = []
    for gaps in (between_two, after_one, before_one):
        parts.append(_commonest_in(gaps[is_marker], text.phrases[is_marker], _MARKED_FILLERS))
        parts.append(_commonest_in(gaps[is_plain], text.phrases[is_plain], _PLAIN_FILLERS))
    return Choices.best(
        keys=np.concatenate([part.keys for part in parts]),
        phrases=np.concatenate([part.phrases for part in parts]),
        chances=np.concatenate([part.chances for part in parts]),
        most=_MARKED_FILLERS + _PLAIN_FILLERS,
    )


def _commonest(marking: Markers) -> Markers:
    order = np.argsort(-marking.counts, kind="stable")
    is_word = _is_one_word(marking.phrases[order])
    kept = np.sort(np.concatenate([order[is_word][:_MOST_WORDS], order[~is_word][:_MOST_PAIRS]]))
    return Markers(marking.phrases[kept], marking.counts[kept])


def _features(text: Occurrences, phrases: np.ndarray) -> np.ndarray:
    """Describes each phrase by the words that stand to its left and to its right."""
    rows = places(phrases, text.phrases)
    sides = []
    for words in (text.left, text.right):
        counted = (rows >= 0) & (words < _NEIGHBOURS)
        entries = (np.ones(counted.sum()), (rows[counted], words[counted]))
        sides.append(scipy.sparse.coo_array(entries, (len(phrases), _NEIGHBOURS)).toarray())
    return neighbours.neighbour_features(*sides)


def partners(texts: list[Occurrences], marking: list[Markers], pairing: str) -> list[Choices]:
    """For each target style, where the plan of Eq. 3 moves each marker of the other style.

    `pairing` may also be `nearest`, which drops the plan's marginals.
    """
    first, second = map(_commonest, marking)
    if not len(first.phrases) or not len(second.phrases):
        return [Choices.none(), Choices.none()]
    features = (_features(texts[0], first.phrases), _features(texts[1], second.phrases))
    cost = cosine_cost(*features).numpy()
    if pairing == "nearest":
        plan = np.exp(-cost / _EPSILON)
    else:
        masses = (first.counts**_MASS_POWER, second.counts**_MASS_POWER)
        plan = neighbours.entropic_plan(cost, *masses, _EPSILON)
    into_first = _likeliest_moves(plan.T, second.phrases, first.phrases)
    into_second = _likeliest_moves(plan, first.phrases, second.phrases)
    return [into_first, into_second]


def _likeliest_moves(plan: np.ndarray, sources: np.ndarray, targets: np.ndarray) -> Choices:
    best = np.argsort(-plan, axis=1)[:, :_PARTNERS]
    chances = np.take_along_axis(plan, best, 1) / plan.sum(1, keepdims=True)
    return Choices(np.repeat(sources, best.shape[1]), targets[best.ravel()], chances.ravel())
