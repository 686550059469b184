"""The costs between the words of two languages, and the transport plan for a cost.

As in `word_fmd`, a word's feature is the square root of its counts with the words near it.
"""

import dataclasses
import functools
import itertools
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.vocabulary import FIRST_WORD, Vocabulary
from fm_gan_tf.language_modeling import neighbours

CONTEXTS = 800  # Only so many of the commonest words count as neighbours.
LEFT = "left"
RIGHT = "right"
BOTH = "both"

_NEIGHBOUR_DISCOUNT = 0.1
_COMPILED_SIZES = (128, 512, 1024)
_JUDGED_WORDS = 200


class View(NamedTuple):
    """The words within `reach` places of a word, on that side of it."""

    reach: int
    side: str


@dataclasses.dataclass(frozen=True)
class Language:
    """Its words are numbered from the commonest."""

    words: Sequence[str]
    counts: np.ndarray
    near: dict[View, np.ndarray]  # [words, contexts]

    @classmethod
    def of(cls, text: Sentences, vocabulary: Vocabulary, views: Collection[View]) -> Self:
        ids = text.ids - FIRST_WORD
        size = len(vocabulary) - FIRST_WORD
        is_known = ids >= 0
        # How often the column's word comes after the row's, within the distances counted so far.
        after = scipy.sparse.csr_array((size, size), dtype=np.float32)
        near = {}
        for distance in range(1, max(view.reach for view in views) + 1):
            in_one_sentence = text.positions[distance:] >= distance
            kept = in_one_sentence & is_known[distance:] & is_known[:-distance]
            pairs = (ids[:-distance][kept], ids[distance:][kept])
            after += scipy.sparse.csr_array((np.ones(kept.sum(), np.float32), pairs), after.shape)
            for view in views:
                if view.reach == distance:
                    sides = {RIGHT: after, LEFT: after.T, BOTH: after + after.T}
                    near[view] = sides[view.side][:, :CONTEXTS].toarray()
        counts = np.bincount(ids[is_known], minlength=size).astype(np.float32)
        return cls(vocabulary.tokens[FIRST_WORD:], counts, near)

    @property
    def log_frequencies(self) -> np.ndarray:
        return np.log(self.counts / self.counts.sum())


class Alignment(NamedTuple):
    plan: np.ndarray  # [source words, target words]
    cost: np.ndarray  # of the features alone

    @property
    def distance(self) -> float:
        """The feature-mover's distance."""
        return float(np.sum(self.plan * self.cost))

    @property
    def word_match(self) -> float:
        """The mean cosine between the commonest words' features and their translations'."""
        best = self.plan[:_JUDGED_WORDS].argmax(1)
        return float(1 - self.cost[np.arange(len(best)), best].mean())


def _features(counts: np.ndarray) -> np.ndarray:
    """Rows of length 1. They are centred, since what all words share tells none apart."""
    weights = neighbours.neighbour_weights(counts.sum(0), 1, _NEIGHBOUR_DISCOUNT)
    rows = neighbours.unit_rows(neighbours.neighbour_features(counts), weights)
    return neighbours.unit_rows(rows - rows.mean(0))


def _letter_pairs(words: Sequence[str]) -> scipy.sparse.csr_array:
    """For each word, a row of length 1 that marks its pairs of adjacent letters."""
    pairs_of_words = [set(itertools.pairwise(f" {word} ")) for word in words]
    every_pair = sorted(set().union(*pairs_of_words))
    column_of = {pair: column for column, pair in enumerate(every_pair)}
    rows = []
    columns = []
    values = []
    for row, pairs in enumerate(pairs_of_words):
        for pair in pairs:
            rows.append(row)
            columns.append(column_of[pair])
            values.append(len(pairs) ** -0.5)
    return scipy.sparse.csr_array((np.array(values, np.float32), (rows, columns)))


def _padding(words: int, most: int) -> tuple[int, int]:
    """What to add before and after one side of a problem, to reach a size that is compiled."""
    for size in _COMPILED_SIZES:
        if words <= size:
            return 0, size - words
    return 0, most - words


@dataclasses.dataclass(frozen=True)
class LanguagePair:
    """Every matrix is [source words, target words]."""

    source: Language
    target: Language
    mass_power: float  # A word's mass in a plan is this power of its count.

    @property
    def most_words(self) -> int:
        return max(len(self.source.words), len(self.target.words))

    @functools.cached_property
    def frequency_gaps(self) -> np.ndarray:
        return np.abs(self.source.log_frequencies[:, None] - self.target.log_frequencies)

    @functools.cached_property
    def spelling_likeness(self) -> np.ndarray:
        """From 0 to 1, by the pairs of letters that two words share. Under half counts as 0."""
        pairs = _letter_pairs([*self.source.words, *self.target.words])
        sources = len(self.source.words)
        cosines = (pairs[:sources] @ pairs[sources:].T).toarray()
        return (2 * cosines - 1).clip(0)

    def feature_cost(self, plan: np.ndarray, words: int, views: Mapping[View, float]) -> np.ndarray:
        """The cosine cost of Eq. 3, as a mean over the views and over both languages' contexts.

        `plan` carries the neighbours of one language's words into the other language.
        """
        known = plan[:CONTEXTS, :CONTEXTS]
        into_target = known / plan[:CONTEXTS].sum(1, keepdims=True)
        into_source = (known / plan[:, :CONTEXTS].sum(0)).T
        alike = np.zeros_like(self.frequency_gaps[:words, :words])
        for view, weight in views.items():
            source = self.source.near[view][:words, : len(into_target)]
            target = self.target.near[view][:words, : len(into_source)]
            alike += weight * _features(source @ into_target) @ _features(target).T
            alike += weight * _features(source) @ _features(target @ into_source).T
        return 1 - alike / (2 * sum(views.values()))

    def transport(self, cost: np.ndarray, epsilon: float) -> np.ndarray:
        """The entropic plan between the commonest words.

        Each size and each epsilon would be compiled anew. So the problem is padded to one of a few
        sizes with words of no mass, and the cost is divided by epsilon.
        """
        rows, columns = cost.shape
        row_padding = _padding(rows, len(self.source.words))
        column_padding = _padding(columns, len(self.target.words))
        plan = neighbours.entropic_plan(
            np.pad(cost / np.float32(epsilon), [row_padding, column_padding]),
            np.pad(self.source.counts[:rows] ** self.mass_power, row_padding),
            np.pad(self.target.counts[:columns] ** self.mass_power, column_padding),
            epsilon=1.0,
        )
        return plan[:rows, :columns]
