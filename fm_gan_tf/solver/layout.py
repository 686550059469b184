"""Finds a cipher's symbols in its text, and puts a reading back in their places."""

import collections
import dataclasses
import functools
import itertools
import re
import statistics
from typing import Self

import numpy as np

from fm_gan_tf.data.spelling import normalise
from fm_gan_tf.messages import UserError
from fm_gan_tf.solver.ciphertext import BREAK, Cipher

MAX_LENGTH = 2_000_000
MAX_SYMBOLS = 1000
NUMBERS = r"[\d\s,;./|-]+"  # as in "115, 73, 24." or "20-8-5 3-1-20"
_PATTERNS = {
    "letters": r"[^\W\d_]",
    "alphanumeric": r"[^\W_]",
    "characters": r"\S",
    "tokens": r"\S+",
}
_USUAL_SHARE = 0.9  # With this share of its letters in the alphabet, a cipher keeps to it.
_CODE = r"[\d_{}@]|://"  # marks a chunk as a code or an address
_LONGEST_CODE = 200

# What a key may count besides symbols, and where it may restart.
_COUNTED = {"spaces": r"\s", "every character": r"(?s).", "all but line breaks": "."}
_RESTARTS = {"line": r"\n", "word": r"\s"}


@dataclasses.dataclass(frozen=True, eq=False)
class Layout:
    """Where in a text its symbols stand."""

    text: str
    spans: list[tuple[int, int]]
    unit: str  # a value of --symbols

    @classmethod
    def of(cls, text: str, unit: str, alphabet: str) -> Self:
        text = re.sub(r"[^\S\t\r\n]", " ", normalise(text))  # no-break spaces and the like
        pattern = _PATTERNS[unit]
        if unit == "tokens" and re.fullmatch(NUMBERS, text) and re.search(r"\d\d", text):
            pattern = r"\d+"
        # Counting keeps no match, so a huge text is refused quickly.
        _, length = re.subn(pattern, "", text, count=MAX_LENGTH + 1)
        if length > MAX_LENGTH:
            raise UserError(f"The cipher has more than {MAX_LENGTH:,} symbols. Solve it in parts.")
        matches = list(re.finditer(pattern, text))
        if unit == "letters":
            # A few letters from outside the alphabet, as in "café", were never enciphered.
            known = [match for match in matches if match[0].lower() in alphabet]
            if len(known) >= _USUAL_SHARE * len(matches):
                matches = known
        if not matches:
            advice = "If numbers or other signs stand for them, use --symbols=tokens or characters."
            raise UserError(f"The cipher has no letters. {advice}")
        return cls(text, [match.span() for match in matches], unit)

    @functools.cached_property
    def ciphers(self) -> list[Cipher]:
        """The symbols with their word breaks, if those look real, and then without."""
        written = [self.text[start:end] for start, end in self.spans]
        if self._ignores_case:
            written = [symbol.lower() for symbol in written]
        names = tuple(sorted(set(written)))
        if len(names) > MAX_SYMBOLS:
            raise UserError(
                f"The cipher has {len(names):,} distinct symbols; the limit is {MAX_SYMBOLS:,}. "
                "If each stands for a word, train --method=word_fmd on it."
            )
        index = {name: number for number, name in enumerate(names)}
        ids = np.array([index[name] for name in written])
        clocks = self._clocks() if self._ignores_case else {}
        unspaced = Cipher(names, ids, clocks)
        word_ends = self._word_ends()
        if not _look_like_words(word_ends):
            return [unspaced]
        return [Cipher(names, np.insert(ids, word_ends, BREAK), clocks), unspaced]

    @property
    def _ignores_case(self) -> bool:
        return self.unit in ("letters", "alphanumeric")

    @functools.cached_property
    def gaps(self) -> list[str]:
        """What stands before each symbol but the first."""
        return [self.text[end:start] for (_, end), (start, _) in itertools.pairwise(self.spans)]

    def _count_in_gaps(self, pattern: str) -> np.ndarray:
        """How often the pattern occurs just before each symbol."""
        counts = {gap: len(re.findall(pattern, gap)) for gap in set(self.gaps)}
        return np.array([0, *map(counts.get, self.gaps)])

    def _clocks(self) -> dict[str, np.ndarray]:
        usual = np.arange(len(self.spans))
        clocks = {}
        for name, pattern in _COUNTED.items():
            clocks[f"counts {name}"] = usual + self._count_in_gaps(pattern).cumsum()
        for name, pattern in _RESTARTS.items():
            restarts = np.where(self._count_in_gaps(pattern) > 0, usual, 0)
            clocks[f"restarts on each {name}"] = usual - np.maximum.accumulate(restarts)

        # On this text, some conventions may come to the same thing.
        seen = {usual.tobytes()}
        distinct = {}
        for name, clock in clocks.items():
            if clock.tobytes() not in seen:
                seen.add(clock.tobytes())
                distinct[name] = clock
        return distinct

    @functools.cached_property
    def is_prose(self) -> np.ndarray:
        """For each symbol. False for the letters of codes, such as x9_F2, which are no language."""
        of_characters = np.ones(len(self.text), bool)
        if self.unit == "letters":
            for chunk in re.finditer(r"\S+", self.text):
                if len(chunk[0]) < _LONGEST_CODE and re.search(_CODE, chunk[0]):
                    of_characters[chunk.start() : chunk.end()] = False
        return of_characters[[start for start, _ in self.spans]]

    def place(self, symbol: int) -> str:
        start, _ = self.spans[symbol]
        lines_before = self.text[:start].split("\n")
        return f"line {len(lines_before)}, column {len(lines_before[-1]) + 1}"

    def _word_ends(self) -> np.ndarray:
        if self.unit == "tokens":
            # The usual gap parts symbols, and any other parts words.
            usual = statistics.mode(self.gaps or [""])
            parted = [gap != usual for gap in self.gaps]
        else:
            parted = [not re.fullmatch(r"[\w'\u2019]*", gap) for gap in self.gaps]
        return np.flatnonzero([*parted, True]) + 1

    def fill(self, letters: str) -> str:
        """The text with these letters in place of its symbols."""
        is_shouted = self.text.isupper()
        has_capitals = not self.text.islower()
        parts = []
        done = 0
        for (start, end), letter in zip(self.spans, letters, strict=True):
            gap = self.text[done:start]
            if self.unit == "alphanumeric" and self.text[start].isdigit():
                # A digit has no case, so the text around it decides.
                opens_sentence = done == 0 or bool(re.search(r"[.!?]\s", gap))
                is_capital = is_shouted or (has_capitals and opens_sentence)
            else:
                is_capital = self._ignores_case and self.text[start].isupper()
            parts.append(gap)
            parts.append(letter.upper()[0] if is_capital else letter)
            done = end
        return "".join(parts) + self.text[done:]


def _look_like_words(ends: np.ndarray) -> bool:
    """Not so for single letters, whole lines, or groups of five."""
    lengths = np.diff(ends, prepend=0)
    if not 2 <= lengths.mean() <= 12:
        return False
    of_commonest_length = max(collections.Counter(lengths.tolist()).values())
    are_groups = len(ends) >= 6 and of_commonest_length >= 0.75 * len(ends)
    return not are_groups
