"""A ciphertext as symbols and word breaks."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Self

import numpy as np

BREAK = -1


@dataclasses.dataclass(frozen=True, eq=False)
class Cipher:
    names: tuple[str, ...]  # of the symbols
    ids: np.ndarray  # of the symbols in turn, with BREAK after each word if there are words
    # How far a repeating key has moved at each symbol, under conventions other than the usual one.
    clocks: Mapping[str, np.ndarray] = dataclasses.field(default_factory=dict)

    @functools.cached_property
    def symbols(self) -> np.ndarray:
        return self.ids[self.ids != BREAK]

    @property
    def spaced(self) -> bool:
        return len(self.symbols) < len(self.ids)

    @functools.cached_property
    def places(self) -> np.ndarray:
        """Where each symbol is among the `ids`."""
        return np.flatnonzero(self.ids != BREAK)

    def part(self, start: int, end: int) -> Self:
        """From one symbol up to another."""
        ids = self.ids[self.places[start] : self.places[end - 1] + 1]
        if self.spaced:
            ids = np.append(ids, BREAK)
        clocks = {name: clock[start:end] for name, clock in self.clocks.items()}
        return type(self)(self.names, ids, clocks)

    def opening(self, length: int) -> Self:
        """About that many symbols from the start, in whole words."""
        if length >= len(self.symbols):
            return self
        later_breaks = np.flatnonzero(self.ids[self.places[length] :] == BREAK)
        rest_of_word = later_breaks[0] if len(later_breaks) else 0
        return self.part(0, length + rest_of_word)
