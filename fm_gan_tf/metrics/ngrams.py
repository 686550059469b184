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

        def noting_lengths() -> Iterator[Sequence[str]]:
            """The rows are read once, so that a large file's tokens need not all be held."""
            for row in rows:
                lengths.append(len(row))
                yield row

        tokens = itertools.chain.from_iterable(noting_lengths())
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
        # An n-gram and its sentence are packed in one number, which is faster to sort than a pair.
        shift = int(sentences.max(initial=0)).bit_length()
        entries, counts = np.unique((ngrams << shift) | sentences, return_counts=True)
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
    keys, order = _sort(keys)
    is_first = np.diff(keys, prepend=-1) > 0
    places = np.empty(len(keys), np.int64)
    places[order] = np.cumsum(is_first) - 1
    return keys[is_first], places


def _find(known: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The index of each key among the sorted `known`, or -1."""
    keys, order = _sort(keys)  # Searching in order stays within the cache.
    nearest = np.searchsorted(known, keys)
    is_known = np.append(known, -1)[nearest] == keys
    places = np.empty(len(keys), np.int64)
    places[order] = np.where(is_known, nearest, -1)
    return places


def count_orders(samples: Sentences, references: Sentences, longest: int) -> Iterator[Order]:
    """Orders 1 to `longest`. A reference's n-gram is dropped once no sample shares its start."""
    base = int(max(samples.ids.max(initial=0), references.ids.max(initial=0))) + 1
    # An empty n-gram starts at every token. Each pass lengthens them all by one token.
    sample_starts = np.arange(len(samples.ids))
    sample_ngrams = np.zeros_like(sample_starts)
    reference_starts = np.arange(len(references.ids))
    reference_ngrams = np.zeros_like(reference_starts)
    for length in range(longest):
        sample_starts, keys = _extend(samples, sample_starts, sample_ngrams, length, base)
        known, sample_ngrams = _number(keys)

        starts, keys = _extend(references, reference_starts, reference_ngrams, length, base)
        found = _find(known, keys)
        reference_starts = starts[found >= 0]
        reference_ngrams = found[found >= 0]

        yield Order(
            len(known),
            Counts.of(sample_ngrams, samples.owners[sample_starts]),
            Counts.of(reference_ngrams, references.owners[reference_starts]),
        )
