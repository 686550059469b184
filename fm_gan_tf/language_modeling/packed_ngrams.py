"""Runs of words packed into integers, so that whole corpora are counted and looked up at once."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.vocabulary import END

BITS = 15  # of a word's id, so four words fit in a key
Arrays = dict[str, np.ndarray]
Phrase = tuple[int, ...]


def pack(*words: np.ndarray | int) -> np.ndarray:
    """No word has the id 0, so runs of different lengths have different keys."""
    key = np.int64(0)
    for word in words:
        key = (key << BITS) | word
    return np.asarray(key)


def unpack(key: int) -> Phrase:
    words = []
    while key:
        key, last = divmod(key, 2**BITS)
        words.append(last)
    return tuple(reversed(words))


class Trigrams(NamedTuple):
    """Each word of some rows, with the two words before it, and the number of its row."""

    first: np.ndarray
    second: np.ndarray
    word: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, windows: Sentences) -> Self:
        """The first two words of each window are only context."""
        at = np.flatnonzero(windows.positions >= 2)
        return cls(windows.ids[at - 2], windows.ids[at - 1], windows.ids[at], windows.owners[at])

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.rows, values)


def framed(ids: Sequence[int]) -> list[int]:
    """A whole sentence as a window."""
    return [END, END, *ids, END]
