"""A ciphertext as symbols and word breaks, and a reading put back in its layout."""

import collections
import dataclasses
import functools
import itertools
import re
import statistics
from collections.abc import Mapping
from typing import Self

import numpy as np

from fm_gan_tf.data.text_files import normalise
from fm_gan_tf.messages import UserError

MAX_LENGTH, MAX_SYMBOLS = 2_000_000, 1000
BREAK = -1
_PATTERNS = {
    "letters": r"[^\W\d_]",
    "alphanumeric": r"[^\W_]",
    "characters": r"\S",
    "tokens": r"\S+",
}
NUMBERS = r"[\d\s,;./|-]+"  # as in "115, 73, 24." or "20-8-5 3-1-20"


@dataclasses.dataclass(frozen=True, eq=False)
class Cipher:
    names: tuple[str, ...]  # of the symbols
    ids: np.ndarray  # of the symbols in turn, with BREAK after each word if there are words
    # For each symbol, by name: how far a repeating key has moved, under other conventions.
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
        ids = self.ids[self.places[start] : self.places[end - 1] + 1]
        clocks = {name: clock[start:end] for name, clock in self.clocks.items()}
        return type(self)(self.names, np.append(ids, BREAK) if self.spaced else ids, clocks)

    def opening(self, length: int) -> Self:
        """About that many symbols from the start, in whole words."""
        if length >= len(self.symbols):
            return self
        rest = np.flatnonzero(self.ids[self.places[length] :] == BREAK)
        return self.part(0, length + (rest[0] if len(rest) else 0))


@dataclasses.dataclass(frozen=True, eq=False)
class Layout:
    """Where in a text its symbols stand."""

    text: str
    spans: list[tuple[int, int]]
    unit: str

    @classmethod
    def of(cls, text: str, unit: str, alphabet: str) -> Self:
        text = re.sub(r"[^\S\t\r\n]", " ", normalise(text))  # no-break spaces and the like
        numbers = unit == "tokens" and re.fullmatch(NUMBERS, text) and re.search(r"\d\d", text)
        found = re.finditer(r"\d+" if numbers else _PATTERNS[unit], text)
        matches = list(itertools.islice(found, MAX_LENGTH + 1))
        if len(matches) > MAX_LENGTH:
            raise UserError(f"The cipher has more than {MAX_LENGTH:,} symbols. Solve it in parts.")
        if unit == "letters":
            # A few letters from outside the alphabet, as in "café", were never enciphered.
            known = [match for match in matches if match[0].lower() in alphabet]
            matches = known if len(known) >= 0.9 * len(matches) else matches
        if not matches:
            advice = "If numbers or other signs stand for them, use --symbols=tokens or characters."
            raise UserError(f"The cipher has no letters. {advice}")
        return cls(text, [match.span() for match in matches], unit)

    def ciphers(self) -> list[Cipher]:
        """The symbols with their word breaks, if those look real, and then without."""
        written = [self.text[start:end] for start, end in self.spans]
        written = [x.lower() for x in written] if self._is_cased else written
        names = tuple(sorted(set(written)))
        if len(names) > MAX_SYMBOLS:
            raise UserError(
                f"The cipher has {len(names):,} distinct symbols; the limit is {MAX_SYMBOLS:,}. "
                "If each stands for a word, train --method=word_fmd on it."
            )
        index = {name: i for i, name in enumerate(names)}
        ids = np.array([index[name] for name in written])
        ends, clocks = self._word_ends(), self._clocks() if self._is_cased else {}
        spaced = [np.insert(ids, ends, BREAK)] if _look_like_words(ends) else []
        return [Cipher(names, each, clocks) for each in (*spaced, ids)]

    @property
    def _is_cased(self) -> bool:
        return self.unit in ("letters", "alphanumeric")

    @functools.cached_property
    def gaps(self) -> list[str]:
        """What stands before each symbol but the first."""
        return [self.text[a:b] for (_, a), (b, _) in itertools.pairwise(self.spans)]

    def _clocks(self) -> dict[str, np.ndarray]:
        kinds, which = np.unique(np.array(["", *self.gaps], object), return_inverse=True)
        plain = np.arange(len(self.spans))

        def count(pattern: str) -> np.ndarray:
            return np.array([len(re.findall(pattern, gap)) for gap in kinds])[which]

        def restarted(pattern: str) -> np.ndarray:
            return plain - np.maximum.accumulate(plain * (count(pattern) > 0))

        counted = {"spaces": r"\s", "every character": r"(?s).", "all but line breaks": "."}
        clocks = {f"counts {name}": plain + count(x).cumsum() for name, x in counted.items()}
        restarts = {"line": r"\n", "word": r"\s"}
        clocks |= {f"restarts on each {name}": restarted(x) for name, x in restarts.items()}
        distinct = {plain.tobytes(): ""}
        return {n: x for n, x in clocks.items() if distinct.setdefault(x.tobytes(), n) == n}

    @functools.cached_property
    def is_prose(self) -> np.ndarray:
        """False for the letters of codes, such as x9_F2, which no language predicts."""
        marked = np.ones(len(self.text), bool)
        for chunk in re.finditer(r"\S+", self.text if self.unit == "letters" else ""):
            if len(chunk[0]) < 200 and re.search(r"[\d_{}@]|://", chunk[0]):
                marked[slice(*chunk.span())] = False
        return marked[[start for start, _ in self.spans]]

    def place(self, symbol: int) -> str:
        before = self.text[: self.spans[symbol][0]].split("\n")
        return f"line {len(before)}, column {len(before[-1]) + 1}"

    def _word_ends(self) -> np.ndarray:
        gaps = self.gaps
        if self.unit == "tokens":  # the usual gap parts symbols, and any other parts words
            usual = statistics.mode(gaps or [""])
            parted = [gap != usual for gap in gaps]
        else:
            parted = [not re.fullmatch(r"[\w'\u2019]*", gap) for gap in gaps]
        return np.flatnonzero([*parted, True]) + 1

    def fill(self, letters: str) -> str:
        """The text with these letters in place of its symbols."""
        parts, done = [], 0
        shouted, has_capitals = self.text.isupper(), not self.text.islower()
        for (start, end), letter in zip(self.spans, letters, strict=True):
            capital = self._is_cased and self.text[start].isupper()
            if self.unit == "alphanumeric" and self.text[start].isdigit():  # which has no case
                starts = not done or re.search(r"[.!?]\s", self.text[done:start])
                capital = shouted or (has_capitals and bool(starts))
            parts += [self.text[done:start], letter.upper()[0] if capital else letter]
            done = end
        return "".join(parts) + self.text[done:]


def _look_like_words(ends: np.ndarray) -> bool:
    """Not so for groups of five, single letters or whole lines."""
    lengths = np.diff(ends, prepend=0)
    alike = max(collections.Counter(lengths.tolist()).values())
    return 2 <= lengths.mean() <= 12 and (len(ends) < 6 or alike < 0.75 * len(ends))
