"""Lists the edits that a sentence allows, and the merit that each has apart from its context."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from fm_gan_tf.data.vocabulary import END
from fm_gan_tf.language_modeling.packed_ngrams import Phrase
from fm_gan_tf.style_transfer.edits.edit import Edit, between, trimmed
from fm_gan_tf.style_transfer.edits.leanings import Leanings
from fm_gan_tf.style_transfer.edits.lexicon import ANY_WORD
from fm_gan_tf.style_transfer.edits.tables import Tables
from fm_gan_tf.style_transfer.edits.weights import Weights

_LONGEST_SPAN = 3
_MOST_PLAIN_WORDS = 1  # That may be removed along with a marker.
# An offer's merit grows with the logarithm of its probability, from about these on.
_SMALL_PARTNER_CHANCE = 0.005
_SMALL_FILLER_CHANCE = 0.02

# The start and end of a span, what may replace it, and the merit of being offered.
_Offer = tuple[int, int, Phrase, float]


class Sentence(NamedTuple):
    ids: list[int]
    fixed: list[bool]  # Which tokens must stay.
    suggestion: list[int]  # The network's rewrite.

    @classmethod
    def alone(cls, ids: list[int]) -> "Sentence":
        """With no word fixed, and no help from the network."""
        return cls(ids, [False] * len(ids), ids)


class Proposer:
    def __init__(self, tables: Tables, style: int, leanings: Leanings, weights: Weights) -> None:
        self._partners = tables.partners[style]
        self._fillers = tables.fillers[style]
        self._leanings = leanings
        self._weights = weights

    def __call__(self, sentence: Sentence) -> dict[Edit, float]:
        """An edit that is offered several times gets the merit of each offer."""
        ids = sentence.ids
        markers = self._leanings.markers(ids)
        stays = []
        for word, is_fixed in zip(ids, sentence.fixed, strict=True):
            stays.append(is_fixed or not self._leanings.removable[word])
        merits: dict[Edit, float] = {}
        for start, end, words, merit in self._offers(sentence, markers):
            edit = trimmed(ids, start, end, words)
            if edit in merits:
                merits[edit] += merit
            elif self._is_allowed(edit, stays, markers):
                merits[edit] = merit + self._merit_of(edit, ids)
        return merits

    def _is_allowed(self, edit: Edit, stays: list[bool], markers: list[bool]) -> bool:
        start, end, words = edit
        if start == end and not words:
            return False
        if any(stays[start:end]) or markers[start:end].count(False) > _MOST_PLAIN_WORDS:
            return False
        return all(self._leanings.editable[word] for word in words)

    def _merit_of(self, edit: Edit, ids: list[int]) -> float:
        start, end, words = edit
        merit = self._weights.edit
        if start == end:
            merit += self._weights.insertion
        if not words:
            merit += self._weights.deletion
        for word in ids[start:end]:
            merit += self._leanings.merit_of_removing[word]
        for word in words:
            merit += self._leanings.merit_of_adding[word]
        return merit

    def _offers(self, sentence: Sentence, markers: list[bool]) -> Iterator[_Offer]:
        ids = sentence.ids
        last_start = len(ids)
        if not self._leanings.editable[ids[-1]]:  # Nothing may follow a closing full stop.
            last_start -= 1
        for start in range(last_start + 1):
            yield from self._offers_for(ids, start, start)
            for end in range(start + 1, min(start + _LONGEST_SPAN, len(ids)) + 1):
                if any(markers[start:end]):
                    yield from self._offers_for(ids, start, end)
        for start, end, words in between(ids, sentence.suggestion):
            inserts_inside = start == end and end < len(ids)
            if inserts_inside or any(markers[start:end]):
                yield start, end, words, self._weights.network

    def _offers_for(self, ids: list[int], start: int, end: int) -> Iterator[_Offer]:
        weights = self._weights
        span = tuple(ids[start:end])
        left = ids[start - 1] if start else END
        right = ids[end] if end < len(ids) else END
        if span:
            for words, chance in self._partners[span].items():
                merit = weights.partner * math.log1p(chance / _SMALL_PARTNER_CHANCE)
                yield start, end, words, merit
        # A deletion must not bring two punctuation marks together.
        if self._leanings.editable[left] or self._leanings.editable[right]:
            yield start, end, (), 0.0
        for words, chance in self._fillers[left, right].items():
            yield start, end, words, weights.filler * math.log1p(chance / _SMALL_FILLER_CHANCE)
        if span:
            for words in (*self._fillers[left, ANY_WORD], *self._fillers[ANY_WORD, right]):
                yield start, end, words, 0.0
