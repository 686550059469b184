"""A reading that may change its key along the text, and how far it can be trusted."""

import dataclasses
import functools
import itertools
import math
import re
from typing import NamedTuple, Self

import numpy as np

from fm_gan_tf.metrics.stretches import worst_stretch
from fm_gan_tf.solver.baseline import cost_without_a_key
from fm_gan_tf.solver.ciphertext import Cipher
from fm_gan_tf.solver.counts import ORDER
from fm_gan_tf.solver.language import Language
from fm_gan_tf.solver.layout import Layout
from fm_gan_tf.solver.reading import Reading
from fm_gan_tf.solver.solution import SOLVED, confidence

# A stretch is gibberish once its nats pass the language's limit by this much. That is about
# twenty random letters, or in a short text a tenth of it.
_BROKEN = 38.0
_BROKEN_BY_LETTER = 0.17
_BROKEN_AT_LEAST = 16.0
_DOUBT_BY_BROKEN_SHARE = 10

# The nats that a change of key costs. It is likelier after a line or a sentence.
_CHANGE = 12.0
_CHANGE_AT_A_STOP = 5.0

_BASELINE_LENGTH = 1000  # symbols, from which the cost of the whole without a key is estimated


@functools.lru_cache(maxsize=1)
def change_prices(layout: Layout) -> np.ndarray:
    """What it costs to change the key before each symbol."""
    stops = {gap for gap in set(layout.gaps) if re.search(r"[\n.:!?]", gap)}
    follows_a_stop = [gap in stops for gap in ("", *layout.gaps)]
    return np.where(follows_a_stop, _CHANGE_AT_A_STOP, _CHANGE)


class Part(NamedTuple):
    start: int
    reading: Reading  # of the whole text, by a key that holds from `start` on


@dataclasses.dataclass(frozen=True)
class Splice:
    parts: tuple[Part, ...]
    layout: Layout

    @classmethod
    def of(cls, reading: Reading, layout: Layout) -> Self:
        return cls((Part(0, reading),), layout)

    def __len__(self) -> int:
        return len(self.parts)

    @property
    def cipher(self) -> Cipher:
        return self.parts[0].reading.kind.cipher

    @property
    def language(self) -> Language:
        return self.parts[0].reading.kind.language

    @property
    def spans(self) -> list[tuple[int, int]]:
        starts = [part.start for part in self.parts]
        return list(itertools.pairwise([*starts, len(self.cipher.symbols)]))

    @property
    def pieces(self) -> list[tuple[Reading, int, int]]:
        """Each part's reading, start and end."""
        return [(part.reading, *span) for part, span in zip(self.parts, self.spans, strict=True)]

    def moved(self, number: int, start: int) -> "Splice":
        """With that part starting elsewhere."""
        parts = list(self.parts)
        parts[number] = Part(start, parts[number].reading)
        return Splice(tuple(parts), self.layout)

    @property
    def spelled(self) -> str:
        return "".join(reading.spelled[start:end] for reading, start, end in self.pieces)

    @functools.cached_property
    def letters(self) -> np.ndarray:
        return np.hstack([reading.letters[start:end] for reading, start, end in self.pieces])

    @functools.cached_property
    def ids(self) -> np.ndarray:
        ids = self.parts[0].reading.ids.copy()
        ids[ORDER - 1 + self.cipher.places] = self.letters
        return ids

    @functools.cached_property
    def score(self) -> float:
        """A key is paid for once, in whichever phase it comes again."""
        key_costs = {reading.key_in_any_phase: reading.key_cost for _, reading in self.parts}
        changes = [part.start for part in self.parts[1:]]
        text = self.language.score(self.ids, self.cipher.spaced)
        return text - sum(key_costs.values()) - change_prices(self.layout)[changes].sum()

    @functools.cached_property
    def broken(self) -> tuple[int, int] | None:
        """The start and end of its worst stretch of symbols, if that is gibberish."""
        spaced = self.cipher.spaced
        excess = self.language.nats(self.ids, spaced) - self.language.gibberish_nats(spaced)
        # A word break's nats go to the symbol before it. Codes and digits are not judged.
        excess = np.add.reduceat(excess, self.cipher.places)
        is_judged = self.layout.is_prose[: len(excess)] & (self.letters < self.language.size)
        start, end, total = worst_stretch(np.where(is_judged, excess, 0))
        limit = np.clip(_BROKEN_BY_LETTER * len(excess), _BROKEN_AT_LEAST, _BROKEN)
        return (start, end) if total > limit else None

    @functools.cached_property
    def confidence(self) -> float:
        length = len(self.cipher.ids)
        opening = self.cipher.opening(_BASELINE_LENGTH)
        baseline = cost_without_a_key(opening, self.language) * length / len(opening.ids)
        fluency = self.language.fluency(self.ids, self.cipher.spaced)
        chance = confidence(fluency, evidence=self.score + baseline)
        if not self.broken:
            return chance
        # A reading that breaks never counts as solved.
        start, end = self.broken
        return chance * SOLVED * math.exp(-_DOUBT_BY_BROKEN_SHARE * (end - start) / length)
