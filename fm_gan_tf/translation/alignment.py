"""Matches the words of two languages by transport between their features, as `word_fmd` does.

A word's feature is the square root of its counts with the words near it. Those words are carried
into the other language by the last plan, and the plan between the features becomes the next.
"""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.vocabulary import FIRST_WORD, Vocabulary
from fm_gan_tf.language_modeling.neighbours import (
    entropic_plan,
    neighbour_features,
    neighbour_weights,
    unit_rows,
)

# A view counts the words within so many places: on the left (-1), the right (1), or both (0).
Views = Mapping[tuple[int, int], float]
_VIEWS: Views = {(20, 0): 1, (4, 0): 1, (2, -1): 0.3, (2, 1): 0.3}
_STARTING_VIEWS: Sequence[Views] = (
    {(10, 0): 1},
    {(5, 0): 1, (1, -1): 0.5, (1, 1): 0.5},
    {(20, 0): 1},
)
_STARTING_WORDS, _CHOOSING_WORDS, _GROWTH, _CONTEXTS = (40, 100), 180, 1.25, 800
_EPSILON, _FIRST_EPSILON, _COOLING_ROUNDS = 0.03, 0.1, 20
_FREQUENCY_WEIGHT, _SPELLING_WEIGHT = 0.007, 0.3
_MASS_POWER = 0.55  # below 1, so that `un` and `une` can share `a`
_SPELLING_SLACK, _REHEATINGS = 0.01, 2


def _features(counts: np.ndarray) -> np.ndarray:
    weights = neighbour_weights(counts.sum(0), pseudocount=1, discount=0.1)
    rows = unit_rows(neighbour_features(counts), weights)
    return unit_rows(rows - rows.mean(0))


@dataclasses.dataclass(frozen=True)
class Language:
    """Its words are numbered from the commonest."""

    words: Sequence[str]
    counts: np.ndarray
    near: dict[tuple[int, int], np.ndarray]  # by view, [words, contexts]

    @classmethod
    def of(cls, text: Sentences, vocabulary: Vocabulary) -> Self:
        ids, size = text.ids - FIRST_WORD, len(vocabulary) - FIRST_WORD
        views = {view for each in (_VIEWS, *_STARTING_VIEWS) for view in each}
        total, near = scipy.sparse.csr_array((size, size), dtype=np.float32), {}
        for lag in range(1, max(views)[0] + 1):
            kept = (text.positions[lag:] >= lag) & (ids[lag:] >= 0) & (ids[:-lag] >= 0)
            pairs = (ids[:-lag][kept], ids[lag:][kept])
            total += scipy.sparse.csr_array((np.ones(kept.sum(), np.float32), pairs), total.shape)
            for side in (side for reach, side in views if reach == lag):
                counts = {1: total, -1: total.T}[side] if side else total + total.T
                near[lag, side] = counts[:, :_CONTEXTS].toarray()
        counts = np.bincount(ids[ids >= 0], minlength=size).astype(np.float32)
        return cls(vocabulary.tokens[FIRST_WORD:], counts, near)


class Alignment(NamedTuple):
    plan: np.ndarray  # [source words, target words]
    cost: np.ndarray  # of the features alone

    @property
    def distance(self) -> float:
        return float(np.sum(self.plan * self.cost))


def _likeness(source: Sequence[str], target: Sequence[str]) -> np.ndarray:
    """From 0 to 1, by the pairs of letters that two words share. Under half counts for nothing."""
    grams = [set(itertools.pairwise(f" {word} ")) for word in (*source, *target)]
    index = {gram: n for n, gram in enumerate(sorted(set().union(*grams)))}
    entries = [(len(each) ** -0.5, row, index[x]) for row, each in enumerate(grams) for x in each]
    values, *places = zip(*entries, strict=True)
    matrix = scipy.sparse.csr_array((np.array(values, np.float32), places))
    return (2 * (matrix[: len(source)] @ matrix[len(source) :].T).toarray() - 1).clip(0)


@dataclasses.dataclass(frozen=True)
class Aligner:
    source: Language
    target: Language

    @functools.cached_property
    def _gaps(self) -> np.ndarray:
        source, target = (np.log(x.counts / x.counts.sum()) for x in (self.source, self.target))
        return np.abs(source[:, None] - target)

    @functools.cached_property
    def _spelling(self) -> np.ndarray:
        return _likeness(self.source.words, self.target.words)

    def _transport(self, cost: np.ndarray, epsilon: float) -> np.ndarray:
        """Padded to a few sizes, since each size is compiled."""
        sizes = [
            next((x for x in (128, 512, 1024) if n <= x), most)
            for n, most in zip(cost.shape, self._gaps.shape, strict=True)
        ]
        padding = [(0, size - n) for size, n in zip(sizes, cost.shape, strict=True)]
        sides = zip((self.source, self.target), cost.shape, padding, strict=True)
        masses = (np.pad(side.counts[:n] ** _MASS_POWER, pad) for side, n, pad in sides)
        plan = entropic_plan(np.pad(cost / np.float32(epsilon), padding), *masses, epsilon=1.0)
        return plan[: cost.shape[0], : cost.shape[1]]

    def _cost(self, plan: np.ndarray, words: int, views: Views) -> np.ndarray:
        """The cosine cost of Eq. 3, as the mean over both languages' contexts."""
        known = plan[:_CONTEXTS, :_CONTEXTS]
        forth = known / plan[:_CONTEXTS].sum(1, keepdims=True)
        back = (known / plan[:, :_CONTEXTS].sum(0)).T
        alike = np.zeros_like(self._gaps[:words, :words])
        for view, weight in views.items():
            source = self.source.near[view][:words, : len(forth)]
            target = self.target.near[view][:words, : len(back)]
            alike += weight * _features(source @ forth) @ _features(target).T
            alike += weight * _features(source) @ _features(target @ back).T
        return 1 - alike / (2 * sum(views.values()))

    def _round(
        self,
        plan: np.ndarray,
        words: int,
        spelled: bool,
        views: Views = _VIEWS,
        epsilon: float = _EPSILON,
    ) -> Alignment:
        cost = self._cost(plan, words, views)
        whole = cost + _FREQUENCY_WEIGHT * self._gaps[:words, :words]
        if spelled:
            whole -= _SPELLING_WEIGHT * self._spelling[:words, :words]
        return Alignment(self._transport(whole, epsilon), cost)

    def _grown(self, found: Alignment, most: int, spelled: bool) -> Iterator[Alignment]:
        words = max(found.plan.shape)
        while True:
            words = min(int(words * _GROWTH) + 1, most)
            for _ in range(2 if words < _CONTEXTS or words == most else 1):
                yield (found := self._round(found.plan, words, spelled))
            if words == most:
                return

    def _start(
        self, words: int, views: Views, spelled: bool, earlier: Alignment | None = None
    ) -> Alignment:
        """Through a plan that cools, from frequencies alone or from an `earlier` start."""
        cost = earlier.cost if earlier else self._gaps / 3
        plan = self._transport(cost[:words, :words], _FIRST_EPSILON)
        for epsilon in np.geomspace(_FIRST_EPSILON, _EPSILON, _COOLING_ROUNDS):
            plan = (found := self._round(plan, words, spelled, views, epsilon)).plan
        *_, found = self._grown(found, _CHOOSING_WORDS, spelled)
        return found

    def align(self, shared_spelling: bool, show: Callable[[Alignment], None]) -> Alignment:
        """The start with the least distance goes on. Spelling is used unless it misleads."""
        ways = list(itertools.product(_STARTING_WORDS, _STARTING_VIEWS))
        starts = [(self._start(*way, x), x) for x in {False, shared_spelling} for way in ways]
        start, spelled = min(starts, key=lambda x: x[0].distance - _SPELLING_SLACK * x[1])
        for _ in range(_REHEATINGS):  # a start that is partly right often rights itself
            again = (self._start(*way, spelled, start) for way in ways)
            start = min([start, *again], key=lambda found: found.distance)
        for found in self._grown(start, max(self._gaps.shape), spelled):
            show(found)
        return found
