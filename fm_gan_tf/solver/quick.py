"""Reads shifts and affine ciphers by their words, with nothing compiled and no large table."""

import dataclasses
import functools
import math
import re
from collections.abc import Iterable

import numpy as np

from fm_gan_tf.solver.alphabets import fold
from fm_gan_tf.solver.ciphertext import Cipher, Layout
from fm_gan_tf.solver.counts import Counts, words_of
from fm_gan_tf.solver.solution import Solution, confidence

_LONGEST_TEXT, _LONGEST_WORD = 5000, 14  # letters
_CLEAR_LEAD = 8.0  # nats over the next best key
_TRIED = 4


def affine_keys(size: int) -> list[list[int]]:
    """Each [a, b] of cipher = a * plain + b. The shifts come first."""
    return [[a, b] for a in range(1, size) if math.gcd(a, size) == 1 for b in range(size)]


def affine_rows(size: int) -> np.ndarray:
    """The plain letter, by the key and the cipher's letter."""
    return np.array([np.argsort((a * np.arange(size) + b) % size) for a, b in affine_keys(size)])


@dataclasses.dataclass(frozen=True)
class Words:
    counts: Counts

    @functools.cached_property
    def nats(self) -> dict[str, float]:
        words, (codes, pairs) = self.counts.words.split(), self.counts.word_pairs
        counts = np.bincount(codes % len(words), pairs, len(words)) + 0.1
        return dict(zip(words, (-np.log(counts / counts.sum())).tolist(), strict=True))

    def is_word(self, word: str) -> bool:
        """A short one must be common, since any gibberish holds a few."""
        return self.nats.get(word, math.inf) < 4 + 3 * len(word)

    def known_share(self, text: str) -> float:
        words = words_of(text[:_LONGEST_TEXT])
        known = sum(len(x) for x in words if self.is_word(x))
        return known / max(sum(map(len, words)), 1)

    def divided(self, run: str) -> list[str]:
        """The likeliest words in a run of letters. A letter that fits none stands alone."""
        best = [(0.0, 0)]
        for end in range(1, len(run) + 1):
            starts = range(max(end - _LONGEST_WORD, 0), end)
            ways = ((best[s][0] + self.nats.get(run[s:end], 15.0 * (end - s)), s) for s in starts)
            best.append(min(ways))
        words, end = [], len(run)
        while end:
            words.append(run[best[end][1] : end])
            end = best[end][1]
        return words[::-1]

    def gains(self, words: Iterable[str]) -> list[float]:
        """The nats that each word saves over random letters."""
        letter = math.log(len(self.counts.alphabet))
        return [letter * len(x) + 1 - self.nats.get(x, letter * len(x) + 5) for x in words]


def without_heading(text: str, words: Words) -> tuple[str, str]:
    """Its first lines, if they are plain and the rest is not; and the rest."""
    lines = text.splitlines(True)
    are_plain = (words.known_share(x) > 0.8 and len(x.strip()) > 3 for x in lines)
    count = next((n for n, plain in enumerate(are_plain) if not plain and lines[n].strip()), 0)
    heading, rest = "".join(lines[:count]), "".join(lines[count:])
    return (heading, rest) if count and words.known_share(rest) < 0.4 else ("", text)


def read(layout: Layout, cipher: Cipher, ring: str, words: Words) -> Solution | None:
    """None unless one key gives words from start to end. The search then takes over."""
    alphabet, size = words.counts.alphabet, len(ring)
    if len(cipher.symbols) > _LONGEST_TEXT or not set(ring).issuperset(cipher.names):
        return None
    readings = affine_rows(size)[:, np.array([*map(ring.index, cipher.names)])[cipher.symbols]]
    base, (codes, counts) = len(alphabet) + 1, words.counts.unspaced
    pairs = np.log(np.bincount(codes % base**2, counts, base**2) + 1).reshape(base, base)
    ids = np.array([alphabet.find(fold(letter)[:1]) for letter in ring])[readings[:, :200]]
    found: list[tuple[float, int, str, list[str]]] = []
    for number in np.argsort(-pairs[ids[:, :-1], ids[:, 1:]].sum(1))[:_TRIED].tolist():
        text = layout.fill("".join(ring[letter] for letter in readings[number]))
        parts = words_of(text)
        if not cipher.spaced:  # a runner-up of a long text has lost by its opening
            parts = words.divided("".join(parts)[: 100 if found else None])
        evidence = sum(words.gains(set(parts))) - math.log(size if number < size else len(readings))
        found.append((evidence, number, text, parts))
    (evidence, number, text, parts), (next_best, *_) = sorted(found, reverse=True)[:2]
    marks = "".join("." * len(x) if words.is_word(x) else "?" * len(x) for x in parts)
    covered = marks.count(".") / len(cipher.symbols)
    breaks = re.search(r"(\?\.{0,4}){16}" if cipher.spaced else r"(\?\.{0,6}){4}", marks)
    if evidence < max(next_best, 0) + _CLEAR_LEAD or covered < 0.9 or breaks:
        return None
    a, b = key = affine_keys(size)[number]
    named = {1: ("shift", b), size - 1: ("beaufort", ring[b])}.get(a, ("affine", key))
    return Solution(text, *named, confidence(covered, evidence), True)
