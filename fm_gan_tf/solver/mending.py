"""Picks up again where a reading breaks.

It goes on with the same key in another phase, as after a lost letter; with another key; or with
none, as in a heading.
"""

from typing import Protocol

import numpy as np

from fm_gan_tf.metrics.stretches import best_path
from fm_gan_tf.solver.ciphertext import Cipher
from fm_gan_tf.solver.keywords import Vigenere
from fm_gan_tf.solver.layout import Layout
from fm_gan_tf.solver.reading import Reading
from fm_gan_tf.solver.solution import SURE
from fm_gan_tf.solver.splice import Part, Splice, change_prices
from fm_gan_tf.solver.substitutions import Homophonic

_ROUNDS = 5
_LEAST_GAIN = 1  # nats, for a round to be kept
_NUDGE = 5  # symbols, by which a change of key may be moved either way
_MOST_NUDGED = 1e6  # parts times symbols; each nudge scores the whole text
_MOST_PRUNED_KEYS = 5
_MOST_IMPROVED_PARTS = 8
_MOST_SEARCHED_PARTS = 4
_SHORTEST_SEARCHED = 31  # symbols of a doubted stretch

Span = tuple[int, int]


class Searcher(Protocol):
    def improve(self, reading: Reading, cipher: Cipher) -> Reading:
        """The reading's key, polished on this stretch."""

    def find_keys(self, cipher: Cipher) -> list[Reading]:
        """The best readings of a stretch by itself."""


def _can_move(reading: Reading) -> bool:
    """Whether its key means the same wherever in the text it starts."""
    kind = reading.kind
    if isinstance(kind, Vigenere):
        return not (kind.clock or kind.unusual)
    return not isinstance(kind, Homophonic)


def _one_of_each_key(readings: list[Reading]) -> list[Reading]:
    return list({reading.key_in_any_phase: reading for reading in readings}.values())


def _stitched(pool: list[Reading], layout: Layout) -> Splice:
    """The best path through these readings, each in every phase."""
    cipher = pool[0].kind.cipher
    language = pool[0].kind.language
    readings = []
    for reading in pool:
        readings += [reading.turned(phase) for phase in range(reading.kind.period)]
    nats = [
        np.add.reduceat(language.nats(reading.ids, cipher.spaced), cipher.places)
        for reading in readings
    ]
    path = best_path(np.transpose(nats) * layout.is_prose[:, None], change_prices(layout))
    starts = np.flatnonzero(np.diff(path, prepend=-1)).tolist()
    splice = Splice(tuple(Part(start, readings[path[start]]) for start in starts), layout)
    if len(splice) * len(path) >= _MOST_NUDGED:
        return splice
    return _nudged(splice)


def _nudged(splice: Splice) -> Splice:
    """The path scored each reading in its own context, which is wrong just after a change."""
    for number in range(1, len(splice)):
        start, end = splice.spans[number]
        earliest = max(start - _NUDGE, splice.parts[number - 1].start + 1)
        latest = min(start + _NUDGE, end - 1)
        tries = [splice.moved(number, place) for place in range(earliest, latest + 1)]
        splice = max(tries, key=lambda tried: tried.score)
    return splice


def _best_with(splice: Splice, pool: list[Reading]) -> Splice:
    """The best splice of these readings, if it beats the given one."""
    if not pool:
        return splice
    stitched = _stitched(pool, splice.layout)
    tries = [splice, stitched]
    # A key that fits nowhere else can still fit a few letters, so each must pay its way.
    used = _one_of_each_key([part.reading for part in stitched.parts])
    if 1 < len(used) <= _MOST_PRUNED_KEYS:
        for left_out in used:
            others = [reading for reading in used if reading is not left_out]
            tries.append(_stitched(others, splice.layout))
    return max(tries, key=lambda tried: tried.score)


def _first_pool(splice: Splice) -> list[Reading]:
    """The key that was found, and no key at all."""
    pool = [part.reading for part in splice.parts if _can_move(part.reading)]
    ring = splice.language.rings[-1]
    if set(ring).issuperset(splice.cipher.names):
        plain = Vigenere(splice.cipher, splice.language, 1, ring)
        pool.append(Reading(plain, plain.unchanged()))
    return pool


def _doubted(splice: Splice) -> Span | None:
    if splice.broken:
        return splice.broken
    if splice.confidence < SURE:
        return 0, len(splice.cipher.symbols)
    return None


def _spans_to_search(splice: Splice, doubted: Span | None) -> list[Span]:
    """Its first parts; and the doubted stretch, with its halves and its middle third."""
    spans = splice.spans[:_MOST_SEARCHED_PARTS] if len(splice) > 1 else []
    if doubted is None:
        return spans
    start, end = doubted
    if end - start < _SHORTEST_SEARCHED:
        return spans
    middle = (start + end) // 2
    third = (end - start) // 3
    return [*spans, doubted, (start, middle), (middle, end), (start + third, end - third)]


def mend(splice: Splice, searcher: Searcher) -> Splice:
    """Each round gathers keys from the parts and the doubted stretch, and stitches them anew."""
    cipher = splice.cipher
    splice = _best_with(splice, _first_pool(splice))
    searched: set[Span] = set()
    for _ in range(_ROUNDS):
        doubted = _doubted(splice)
        if doubted is None and len(splice) == 1:
            break

        pool = []
        found = []
        for reading, start, end in splice.pieces:
            if _can_move(reading):
                pool.append(reading)
                if len(pool) <= _MOST_IMPROVED_PARTS:
                    found.append(searcher.improve(reading.turned(start), cipher.part(start, end)))
        spans = _spans_to_search(splice, doubted)
        for span in spans:
            if span not in searched:
                found += searcher.find_keys(cipher.part(*span))
        searched.update(spans)

        pool += [Reading(reading.kind.on(cipher), reading.key) for reading in found]
        better = _best_with(splice, _one_of_each_key(pool))
        if better.score < splice.score + _LEAST_GAIN:
            break
        splice = better
    return splice
