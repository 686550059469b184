"""Smoothed n-gram probabilities, in NumPy alone.

Every model here is interpolated (Chen and Goodman 1998, section 2.8):

    P(word | context) = own(context, word) + backoff(context) * P(word | a shorter context)

The functions give that for one order, from counts held in any shape, and `NgramTable` holds the
counts of one order. In all of them, `counts` is how often the word followed the context, `totals`
how often anything did, `kinds` how many different words did, and `lower` the word's probability
after the shorter context.
"""

import dataclasses
from typing import Self, TypeVar

import numpy as np

Number = TypeVar("Number", float, np.ndarray)


def unigram(counts: np.ndarray, pseudocount: float = 0.5) -> np.ndarray:
    """Each word's share along the last axis, with `pseudocount` added so that none is 0."""
    padded = counts + pseudocount
    return padded / padded.sum(-1, keepdims=True)


def _own_share(counts: np.ndarray, totals: np.ndarray, discount: float) -> np.ndarray:
    return np.maximum(counts - discount, 0) / np.maximum(totals, 1)


def backoff_weight(totals: np.ndarray, kinds: np.ndarray, discount: float) -> np.ndarray:
    """What absolute discounting leaves to the shorter context: all, if this one is unseen."""
    return np.where(totals > 0, discount * kinds / np.maximum(totals, 1), 1)


def absolute_discounting(
    counts: np.ndarray, totals: np.ndarray, kinds: np.ndarray, lower: np.ndarray, discount: float
) -> np.ndarray:
    """Takes `discount` from every count, and shares it out by `lower`.

    This is Kneser-Ney smoothing if each lower order counts an n-gram once for every different
    word that was seen before it.
    """
    return _own_share(counts, totals, discount) + backoff_weight(totals, kinds, discount) * lower


def dirichlet(counts: Number, totals: Number, lower: Number, strength: Number) -> Number:
    """Adds `strength` imagined words to each context, shared out by `lower`."""
    return (counts + strength * lower) / (totals + strength)


def jelinek_mercer(
    counts: np.ndarray, totals: np.ndarray, lower: np.ndarray, backoff: float
) -> np.ndarray:
    """Gives `lower` the same weight, `backoff`, after every context."""
    follows = counts / np.maximum(totals, 1)
    return (1 - backoff) * follows + backoff * lower


def witten_bell_bigrams(pairs: np.ndarray) -> np.ndarray:
    """P(column | row) for a matrix of counts. A context backs off once for each kind of word."""
    totals = pairs.sum(1, keepdims=True)
    kinds = np.maximum((pairs > 0).sum(1, keepdims=True), 1)
    return dirichlet(pairs, totals, unigram(pairs.sum(0)), strength=kinds)


def places(known: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Where each key is among the sorted `known` ones, or -1."""
    if not len(known):
        return np.full(len(keys), -1)
    nearest = np.minimum(np.searchsorted(known, keys), len(known) - 1)
    return np.where(known[nearest] == keys, nearest, -1)


@dataclasses.dataclass(frozen=True)
class NgramTable:
    """The n-grams that a text has, under absolute discounting.

    The code of an n-gram is `context * base + word`. `own` and `backoff` each end with one more
    entry, which is for whatever the text lacks.
    """

    base: int
    ngrams: np.ndarray  # sorted codes
    own: np.ndarray
    contexts: np.ndarray  # sorted codes
    backoff: np.ndarray

    @classmethod
    def count(cls, codes: np.ndarray, base: int, discount: float) -> Self:
        """`codes` has one entry for each time that an n-gram is to count."""
        ngrams, counts = np.unique(codes, return_counts=True)
        contexts, context_of = np.unique(ngrams // base, return_inverse=True)
        totals = np.bincount(context_of, counts)
        kinds = np.bincount(context_of)
        own = _own_share(counts, totals[context_of], discount)
        backoff = backoff_weight(totals, kinds, discount)
        return cls(base, ngrams, np.append(own, 0), contexts, np.append(backoff, 1))

    def chances(self, contexts: np.ndarray, words: np.ndarray, lower: np.ndarray) -> np.ndarray:
        """The probability of each word after its context."""
        own = self.own[places(self.ngrams, contexts * self.base + words)]
        backoff = self.backoff[places(self.contexts, contexts)]
        return own + backoff * lower
