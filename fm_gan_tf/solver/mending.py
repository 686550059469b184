"""Finds where a reading breaks, and picks up again there: with the same key in another phase, as
after a lost letter; with another key; or with none, as in a heading."""

import dataclasses
import functools
import itertools
import math
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

import numpy as np

from fm_gan_tf.metrics.stretches import best_path, worst_stretch
from fm_gan_tf.solver.baseline import cost_without_a_key
from fm_gan_tf.solver.ciphertext import Cipher, Layout
from fm_gan_tf.solver.counts import ORDER
from fm_gan_tf.solver.keywords import Vigenere
from fm_gan_tf.solver.kinds import Homophonic
from fm_gan_tf.solver.language import Language
from fm_gan_tf.solver.reading import Reading
from fm_gan_tf.solver.solution import SOLVED, confidence

# A stretch is gibberish once its nats pass the language's limit by this much. That is about
# twenty random letters, or in a short text a tenth of it.
_BROKEN, _BROKEN_AT_LEAST, _BROKEN_BY_LETTER = 38.0, 16.0, 0.17
_CHANGE, _CHANGE_AT_A_STOP = 12.0, 5.0  # nats
_ROUNDS, _NUDGE, _BASELINE_LENGTH = 5, 5, 1000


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
        return list(itertools.pairwise([*(x.start for x in self.parts), len(self.cipher.symbols)]))

    def _pieces(self) -> Iterator[tuple[Reading, slice]]:
        return ((x.reading, slice(*span)) for x, span in zip(self.parts, self.spans, strict=True))

    @property
    def spelled(self) -> str:
        return "".join(reading.spelled[span] for reading, span in self._pieces())

    @functools.cached_property
    def ids(self) -> np.ndarray:
        ids = self.parts[0].reading.ids.copy()
        ids[self.cipher.places + ORDER - 1] = np.hstack([x.letters[s] for x, s in self._pieces()])
        return ids

    @functools.cached_property
    def score(self) -> float:
        """A key is paid for once, in whichever phase it comes again."""
        keys = {_unturned(x): float(x.kind.key_costs(x.key[None])[0]) for _, x in self.parts}
        changes = _prices(self.layout)[[start for start, _ in self.parts[1:]]].sum()
        return self.language.score(self.ids, self.cipher.spaced) - sum(keys.values()) - changes

    @functools.cached_property
    def broken(self) -> tuple[int, int] | None:
        """The symbols of its worst stretch, if that is gibberish."""
        cipher, language = self.cipher, self.language
        excess = language.nats(self.ids, cipher.spaced) - language.gibberish_nats(cipher.spaced)
        excess = np.add.reduceat(excess, cipher.places) * self.layout.is_prose[: len(cipher.places)]
        start, end, total = worst_stretch(
            excess * (self.ids[cipher.places + ORDER - 1] < language.size)
        )
        limit = np.clip(_BROKEN_BY_LETTER * len(excess), _BROKEN_AT_LEAST, _BROKEN)
        return (start, end) if total > limit else None

    @functools.cached_property
    def confidence(self) -> float:
        cipher, language = self.cipher, self.language
        opening = cipher.opening(_BASELINE_LENGTH)
        baseline = cost_without_a_key(opening, language) * len(cipher.ids) / len(opening.ids)
        chance = confidence(language.fluency(self.ids, cipher.spaced), self.score + baseline)
        if not self.broken:
            return chance
        return chance * SOLVED * math.exp(-10 * (self.broken[1] - self.broken[0]) / len(cipher.ids))


@functools.lru_cache(maxsize=1)
def _prices(layout: Layout) -> np.ndarray:
    """Of a change before each symbol."""
    at_a_stop = [False, *(bool(gap and re.search(r"[\n.:!?]", gap)) for gap in layout.gaps)]
    return np.where(at_a_stop, _CHANGE_AT_A_STOP, _CHANGE)


def turned(reading: Reading, phases: int) -> np.ndarray:
    """Its key, starting that many phases later."""
    key, width = reading.key, reading.kind.width
    return np.append(np.roll(key[:-1], -phases * width), key[-1])


def _unturned(reading: Reading) -> bytes:
    return min(turned(reading, n).tobytes() for n in range(reading.kind.period))


def _can_move(reading: Reading) -> bool:
    """Whether its key means the same wherever in the text it starts."""
    kind = reading.kind
    if isinstance(kind, Vigenere):
        return not (kind.clock or kind.unusual)
    return not isinstance(kind, Homophonic)


def _stitched(pool: list[Reading], layout: Layout) -> Splice:
    cipher, language = pool[0].kind.cipher, pool[0].kind.language
    readings = [Reading(x.kind, turned(x, n)) for x in pool for n in range(x.kind.period)]
    nats = [np.add.reduceat(language.nats(x.ids, cipher.spaced), cipher.places) for x in readings]
    path = best_path(np.transpose(nats) * layout.is_prose[:, None], _prices(layout))
    starts = np.flatnonzero(np.diff(path, prepend=-1)).tolist()
    splice = Splice(tuple(Part(start, readings[path[start]]) for start in starts), layout)
    # Each reading was scored in its own context, which is wrong just after a change.
    for number in range(1, len(splice) if len(splice) * len(path) < 1e6 else 0):
        parts, (before, start), (_, end) = splice.parts, *splice.spans[number - 1 : number + 1]
        tries = range(max(start - _NUDGE, before + 1), min(start + _NUDGE + 1, end))
        moved = (
            (*parts[:number], parts[number]._replace(start=x), *parts[number + 1 :]) for x in tries
        )
        splice = max((Splice(each, layout) for each in moved), key=lambda x: x.score)
    return splice


def mend(splice: Splice, read: Callable[[Cipher, Reading | None], list[Reading]]) -> Splice:
    """`read` searches a stretch for keys, or improves a given one on it."""
    cipher, language, (first,) = splice.cipher, splice.language, splice.parts
    pool = [first.reading] if _can_move(first.reading) else []
    if set(language.rings[-1]).issuperset(cipher.names):
        plain = Vigenere(cipher, language, 1, language.rings[-1])
        pool.append(Reading(plain, plain.unchanged()))

    def found_in(start: int, end: int, known: Reading | None = None) -> list[Reading]:
        known = known and Reading(known.kind, turned(known, start))
        readings = read(cipher.part(start, end), known) if end > start else []
        return [Reading(x.kind.on(cipher), x.key) for x in readings]

    def best_of(pool: list[Reading]) -> Splice:
        """A key that fits nowhere else can still fit a few letters, so each must pay its way."""
        best = _stitched(pool, splice.layout)
        keys = {_unturned(part.reading): part.reading for part in best.parts}
        fewer = ([x for name, x in keys.items() if name != left] for left in keys)
        others = (_stitched(each, splice.layout) for each in fewer if each and len(keys) < 6)
        return max([splice, best, *others], key=lambda each: each.score)

    splice, searched = best_of(pool) if pool else splice, set[tuple[int, int]]()
    for _ in range(_ROUNDS):
        doubted = splice.broken or ((0, len(cipher.symbols)) if splice.confidence < 0.9 else None)
        if not doubted and len(splice) == 1:
            break
        pairs = zip(splice.spans, splice.parts, strict=True)
        known = [(span, x.reading) for span, x in pairs if _can_move(x.reading)]
        pool = [x for _, x in known] + [x for s, each in known[:8] for x in found_in(*s, each)]
        spans = splice.spans[:4] if len(splice) > 1 else []
        if doubted and doubted[1] - doubted[0] > 30:
            start, end = doubted
            third, middle = (end - start) // 3, (start + end) // 2
            spans += [doubted, (start, middle), (middle, end), (start + third, end - third)]
        pool += [x for span in spans if span not in searched for x in found_in(*span)]
        searched.update(spans)
        pool = list({_unturned(reading): reading for reading in pool}.values())
        if not pool or (better := best_of(pool)).score < splice.score + 1:
            break
        splice = better
    return splice
