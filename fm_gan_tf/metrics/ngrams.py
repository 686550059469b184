"""Counts the n-grams of whole corpora at once."""

import collections
import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fm_gan_tf.data.sentences import Sentences

_BITS = 63  # of a positive int64


class Numbering:
    """Gives each token an id on first sight, so that texts can be compared with no vocabulary."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = collections.defaultdict(itertools.count().__next__)

    def __call__(self, rows: Iterable[Sequence[str]]) -> Sentences:
        lengths: list[int] = []

        def measured() -> Iterator[Sequence[str]]:
            for row in rows:
                lengths.append(len(row))
                yield row

        tokens = itertools.chain.from_iterable(measured())
        ids = np.fromiter(map(self._ids.__getitem__, tokens), np.int64)
        return Sentences(ids, np.array(lengths, np.int64))


@dataclasses.dataclass(frozen=True)
class Counts:
    """An entry for each n-gram in each sentence that has it, sorted by n-gram."""

    ngrams: np.ndarray
    sentences: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, ngrams: np.ndarray, sentences: np.ndarray) -> "Counts":
        shift = int(sentences.max(initial=0)).bit_length()
        entries, counts = np.unique(ngrams << shift | sentences, return_counts=True)
        return cls(entries >> shift, entries & ((1 << shift) - 1), counts)

    def highest(self, kinds: int, among: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Each n-gram's highest count in any one sentence."""
        highest = np.zeros(kinds, np.int64)
        np.maximum.at(highest, self.ngrams[among], self.counts[among])
        return highest


@dataclasses.dataclass(frozen=True)
class Order:
    """The n-grams of one length. They are numbered by the samples; others are left out."""

    kinds: int
    samples: Counts
    references: Counts


def _extend(
    text: Sentences, starts: np.ndarray, ngrams: np.ndarray, length: int, base: int
) -> tuple[np.ndarray, np.ndarray]:
    """Keys for n-grams of `length` with their next token, and where those start."""
    fits = (text.lengths[text.owners] - text.positions > length)[starts]
    starts = starts[fits]
    return starts, ngrams[fits] * base + text.ids[starts + length]


def _sort(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The keys in order, and where each was. Packed together, they sort within the cache."""
    shift = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + shift > _BITS:
        order = np.argsort(keys)
        return keys[order], order
    packed = keys << shift
    packed |= np.arange(len(keys))
    packed.sort()
    return packed >> shift, packed & ((1 << shift) - 1)


def _number(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys in order, and the index of each key among them."""
    (keys, order), places = _sort(keys), np.empty(len(keys), np.int64)
    first = np.diff(keys, prepend=-1) > 0
    places[order] = np.cumsum(first) - 1
    return keys[first], places


def _find(known: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The index of each key among the sorted `known`, or -1."""
    (keys, order), places = _sort(keys), np.empty(len(keys), np.int64)
    nearest = np.searchsorted(known, keys)  # in order, to stay in the cache
    places[order] = np.where(np.append(known, -1)[nearest] == keys, nearest, -1)
    return places


def count_orders(samples: Sentences, references: Sentences, longest: int) -> Iterator[Order]:
    """Orders 1 to `longest`. A reference's n-gram is dropped once no sample shares its start."""
    base = int(max(samples.ids.max(initial=0), references.ids.max(initial=0))) + 1
    starts, their_starts = np.arange(len(samples.ids)), np.arange(len(references.ids))
    ngrams, theirs = np.zeros_like(starts), np.zeros_like(their_starts)
    for length in range(longest):
        starts, keys = _extend(samples, starts, ngrams, length, base)
        known, ngrams = _number(keys)
        their_starts, theirs = _extend(references, their_starts, theirs, length, base)
        theirs = _find(known, theirs)
        their_starts, theirs = their_starts[theirs >= 0], theirs[theirs >= 0]
        yield Order(
            len(known),
            Counts.of(ngrams, samples.owners[starts]),
            Counts.of(theirs, references.owners[their_starts]),
        )
