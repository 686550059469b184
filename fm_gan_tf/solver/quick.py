"""Reads shifts and affine ciphers by their words, so that they need not wait for the search."""

import math
import re
from typing import Any, NamedTuple

import numpy as np

from fm_gan_tf.solver.alphabets import fold
from fm_gan_tf.solver.counts import Counts, words_of
from fm_gan_tf.solver.layout import Layout
from fm_gan_tf.solver.solution import Solution, confidence
from fm_gan_tf.solver.words import Words

_LONGEST_TEXT = 5000  # letters
_RANKED_LETTERS = 200  # Keys are ranked by the pairs among so many first letters.
_TRIED_KEYS = 4
_RUNNER_UP_LETTERS = 100  # A runner-up of a long text has lost by its opening.
_CLEAR_LEAD = 8.0  # nats over the next best key
_LEAST_COVERED = 0.9  # the share of the letters that must be in words

# Where a reading breaks, in a row of marks with "." for a letter in a word and "?" for any other.
_BREAK_IF_SPACED = r"(\?\.{0,4}){16}"
_BREAK_IF_UNSPACED = r"(\?\.{0,6}){4}"


class _Candidate(NamedTuple):
    evidence: float
    key_number: int
    text: str
    words: list[str]


def affine_keys(size: int) -> list[list[int]]:
    """Each [a, b] of cipher = a * plain + b. The shifts come first."""
    factors = [a for a in range(1, size) if math.gcd(a, size) == 1]
    return [[a, b] for a in factors for b in range(size)]


def affine_rows(size: int) -> np.ndarray:
    """The plain letter, by the key and the cipher's letter."""
    return np.array([np.argsort((a * np.arange(size) + b) % size) for a, b in affine_keys(size)])


def _likeliest_keys(readings: np.ndarray, ring: str, counts: Counts) -> list[int]:
    """The rows whose pairs of adjacent letters are commonest in the language."""
    base = len(counts.alphabet) + 1
    codes, occurrences = counts.unspaced
    pairs = np.bincount(codes % base**2, occurrences, minlength=base**2).reshape(base, base)
    id_of_letter = np.array([counts.alphabet.find(fold(letter)[:1]) for letter in ring])
    ids = id_of_letter[readings[:, :_RANKED_LETTERS]]
    scores = np.log(pairs + 1)[ids[:, :-1], ids[:, 1:]].sum(1)
    return np.argsort(-scores)[:_TRIED_KEYS].tolist()


def _kind_and_key(number: int, ring: str) -> tuple[str, Any]:
    a, b = affine_keys(len(ring))[number]
    if a == len(ring) - 1:
        return "beaufort", ring[b]
    if a == 1:
        return "shift", b
    return "affine", [a, b]


def read(layout: Layout, ring: str, words: Words) -> Solution | None:
    """None unless one key gives words from start to end. The search then takes over."""
    cipher = layout.ciphers[0]
    if layout.unit != "letters" or len(cipher.symbols) > _LONGEST_TEXT:
        return None
    if not set(ring).issuperset(cipher.names):
        return None
    places = np.array([ring.index(name) for name in cipher.names])[cipher.symbols]
    readings = affine_rows(len(ring))[:, places]

    candidates: list[_Candidate] = []
    for number in _likeliest_keys(readings, ring, words.counts):
        text = layout.fill("".join(ring[letter] for letter in readings[number]))
        found = words_of(text)
        if not cipher.spaced:
            run = "".join(found)
            found = words.divided(run[:_RUNNER_UP_LETTERS] if candidates else run)
        is_shift = number < len(ring)
        key_cost = math.log(len(ring) if is_shift else len(readings))
        candidates.append(_Candidate(words.evidence(set(found)) - key_cost, number, text, found))

    best, runner_up = sorted(candidates, reverse=True)[:2]
    if best.evidence < max(runner_up.evidence, 0) + _CLEAR_LEAD:
        return None
    marks = ""
    for word in best.words:
        mark = "." if words.is_word(word) else "?"
        marks += mark * len(word)
    covered = marks.count(".") / len(cipher.symbols)
    breaks = re.search(_BREAK_IF_SPACED if cipher.spaced else _BREAK_IF_UNSPACED, marks)
    if covered < _LEAST_COVERED or breaks:
        return None
    kind, key = _kind_and_key(best.key_number, ring)
    return Solution(best.text, kind, key, confidence(covered, best.evidence), solved=True)
