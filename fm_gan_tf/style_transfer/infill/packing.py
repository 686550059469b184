"""Packs sentences into rows of one width, so that one compiled shape serves them with no waste."""

import math
from collections.abc import Sequence

import numpy as np

from fm_gan_tf.models.infiller import PAD, Packed

_NARROWEST = 16


class Row:
    """A tree of tokens, in depth-first order. Sentences that begin alike share their first tokens,
    as a sentence's rewrites mostly do."""

    def __init__(self, width: int) -> None:
        self.size = 0
        self._tokens = np.full(width, PAD, np.int32)
        self._positions = np.zeros(width, np.int32)
        self._parents = np.arange(width, dtype=np.int32)
        self._ends = self._parents + 1
        self._last_path: list[int] = []

    def add(self, tokens: Sequence[int], most_shared: int = 0) -> list[int] | None:
        """The place of each token, or None if they do not fit. Up to `most_shared` of them may be
        the last sentence's."""
        path = []
        for token, place in zip(tokens[:most_shared], self._last_path, strict=False):
            if token != self._tokens[place]:
                break
            path.append(place)
        if self.size + len(tokens) - len(path) > len(self._tokens):
            return None
        for token in tokens[len(path) :]:
            self._tokens[self.size] = token
            self._positions[self.size] = len(path)
            if path:
                self._parents[self.size] = path[-1]
            path.append(self.size)
            self.size += 1
        self._ends[path] = self.size
        self._last_path = path
        return path

    @property
    def arrays(self) -> Packed:
        return Packed(self._tokens, self._positions, self._parents, self._ends)


def stacked(rows: Sequence[Row]) -> Packed:
    return Packed(*np.stack([row.arrays for row in rows], 1))


def width_for(length: int) -> int:
    """A power of two, since each width is a shape to compile."""
    return max(_NARROWEST, 2 ** math.ceil(math.log2(length)))
