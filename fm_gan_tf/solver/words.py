"""Judges text by its words alone, which needs nothing compiled and no large table."""

import dataclasses
import functools
import math
from collections.abc import Iterable

import numpy as np

from fm_gan_tf.solver.counts import Counts, words_of

_JUDGED_CHARACTERS = 5000
_LONGEST_WORD = 14
_STRAY_LETTER = 15.0  # nats, for each letter that is in no word
_WORD_BREAK = 1  # nats, in random letters
_UNKNOWN_WORD = 5  # nats more than random letters
# Any gibberish holds a few short words. So a word may cost only so many nats, and more by letter.
_RAREST_WORD = 4
_RAREST_BY_LETTER = 3

_PLAIN_SHARE = 0.8  # of a line's letters are in words, if it is plain
_CIPHER_SHARE = 0.4  # at most, if it is enciphered
_SHORTEST_HEADING = 4  # characters


@dataclasses.dataclass(frozen=True)
class Words:
    counts: Counts

    @functools.cached_property
    def nats(self) -> dict[str, float]:
        """What each word of the language costs, with no context."""
        words = self.counts.words.split()
        codes, pairs = self.counts.word_pairs
        counts = np.bincount(codes % len(words), pairs, minlength=len(words)) + 0.1
        nats = -np.log(counts / counts.sum())
        return dict(zip(words, nats.tolist(), strict=True))

    def is_word(self, word: str) -> bool:
        return self.nats.get(word, math.inf) < _RAREST_WORD + _RAREST_BY_LETTER * len(word)

    def known_share(self, text: str) -> float:
        """The share of its letters that are in words of the language."""
        words = words_of(text[:_JUDGED_CHARACTERS])
        known = sum(len(word) for word in words if self.is_word(word))
        return known / max(sum(map(len, words)), 1)

    def divided(self, run: str) -> list[str]:
        """The likeliest words in a run of letters, by Viterbi's search."""
        # For each place: the least cost of the letters before it, and where their last word starts.
        best = [(0.0, 0)]
        for end in range(1, len(run) + 1):
            ways = []
            for start in range(max(end - _LONGEST_WORD, 0), end):
                cost_before, _ = best[start]
                cost = self.nats.get(run[start:end], _STRAY_LETTER * (end - start))
                ways.append((cost_before + cost, start))
            best.append(min(ways))
        words = []
        end = len(run)
        while end:
            _, start = best[end]
            words.append(run[start:end])
            end = start
        return words[::-1]

    def evidence(self, words: Iterable[str]) -> float:
        """The nats that these words save over random letters."""
        saved = 0.0
        for word in words:
            as_letters = math.log(len(self.counts.alphabet)) * len(word)
            saved += as_letters + _WORD_BREAK - self.nats.get(word, as_letters + _UNKNOWN_WORD)
        return saved

    def split_heading(self, text: str) -> tuple[str, str]:
        """Its first lines, if they are plain and the rest is not; and the rest."""
        heading = ""
        for line in text.splitlines(keepends=True):
            length = len(line.strip())
            if length and (length < _SHORTEST_HEADING or self.known_share(line) <= _PLAIN_SHARE):
                rest = text.removeprefix(heading)
                if self.known_share(rest) < _CIPHER_SHARE:
                    return heading, rest
                break
            heading += line
        return "", text
