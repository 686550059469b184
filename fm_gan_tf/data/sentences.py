"""Sentences of token ids, held flat so that whole corpora can be counted at once."""

import dataclasses
import functools
import hashlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

import numpy as np

PAD = 0


@dataclasses.dataclass(frozen=True, eq=False)
class Sentences:
    ids: np.ndarray  # [tokens]. One sentence follows another.
    lengths: np.ndarray  # [sentences]

    @classmethod
    def of(cls, rows: Iterable[Sequence[int]]) -> Self:
        rows = list(rows)
        ids = np.fromiter(itertools.chain.from_iterable(rows), np.int64)
        return cls(ids, np.fromiter(map(len, rows), np.int64))

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[list[int]]:
        ids = self.ids.tolist()
        spans = zip(self.starts.tolist(), self.lengths.tolist(), strict=True)
        return (ids[start : start + length] for start, length in spans)

    @functools.cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.lengths) - self.lengths

    @functools.cached_property
    def owners(self) -> np.ndarray:
        """For each token, the index of its sentence."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @functools.cached_property
    def positions(self) -> np.ndarray:
        """For each token, its position in its sentence."""
        return np.arange(len(self.ids)) - self.starts[self.owners]

    def with_ids(self, ids: np.ndarray) -> "Sentences":
        return Sentences(ids, self.lengths)

    def take(self, selection: np.ndarray | slice) -> "Sentences":
        lengths = self.lengths[selection]
        new_starts = np.cumsum(lengths) - lengths
        shifts = self.starts[selection] - new_starts
        places = np.arange(lengths.sum()) + np.repeat(shifts, lengths)
        return Sentences(self.ids[places], lengths)

    def cut(self, length: int) -> "Sentences":
        return Sentences(self.ids[self.positions < length], np.minimum(self.lengths, length))

    def ending_with(self, token: int) -> "Sentences":
        ends = self.starts + self.lengths
        return Sentences(np.insert(self.ids, ends, token), self.lengths + 1)

    def padded(self, length: int, padding: int = PAD) -> np.ndarray:
        """A matrix [sentences, length]; longer sentences are cut."""
        kept = self.positions < length
        matrix = np.full((len(self), length), padding, np.int32)
        matrix[self.owners[kept], self.positions[kept]] = self.ids[kept]
        return matrix


def fingerprint(parts: Iterable[Sentences], tokens: Iterable[str]) -> str:
    """A hash that tells whether a run is resumed on the data that it began with."""
    digest = hashlib.sha256("\n".join(tokens).encode())
    for part in parts:
        digest.update(part.lengths.astype("<i8").tobytes())
        digest.update(part.ids.astype("<i8").tobytes())
    return digest.hexdigest()


def split_off(keys: Sequence[bytes], count: int) -> tuple[np.ndarray, np.ndarray]:
    """The indices of those kept and of about `count` held out. Equal keys stay on one side.

    The choice goes by a hash of each key, so their order does not matter.
    """
    hashes = b"".join(hashlib.blake2b(key, digest_size=8).digest() for key in keys)
    numbers = np.frombuffer(hashes, "<u8")
    _, group, sizes = np.unique(numbers, return_inverse=True, return_counts=True)
    held = np.zeros(len(sizes), bool)
    for number, size in enumerate(sizes.tolist()):
        if size <= count:
            held[number] = True
            count -= size
    if not held.any() or held.all():
        # Each side needs something, so the smallest group is held out, unless it is the only one.
        held[:] = False
        held[sizes.argmin()] = len(sizes) > 1
    return np.flatnonzero(~held[group]), np.flatnonzero(held[group])
