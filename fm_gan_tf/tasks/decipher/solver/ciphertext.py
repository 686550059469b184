"""A ciphertext as symbols and word breaks, and a reading put back in its layout."""

import collections
import dataclasses
import functools
import itertools
import re
import statistics
from typing import Self

import numpy as np

from fm_gan_tf.data.text_files import normalise
from fm_gan_tf.messages import UserError

MAX_LENGTH, MAX_SYMBOLS = 50_000, 1000
BREAK = -1
_PATTERNS = {"letters": r"[^\W\d_]", "characters": r"\S", "tokens": r"\S+"}
_NUMBERS = r"[\d\s,;./|-]+"  # as in "115, 73, 24." or "20-8-5 3-1-20"


@dataclasses.dataclass(frozen=True, eq=False)
class Cipher:
    names: tuple[str, ...]  # of the symbols
    ids: np.ndarray  # of the symbols in turn, with BREAK after each word if there are words

    @functools.cached_property
    def symbols(self) -> np.ndarray:
        return self.ids[self.ids != BREAK]

    @property
    def spaced(self) -> bool:
        return len(self.symbols) < len(self.ids)

    def opening(self, length: int) -> Self:
        """About that many symbols from the start, in whole words."""
        ends = np.flatnonzero(self.ids[length:] == BREAK)
        return type(self)(self.names, self.ids[: length + (ends[0] + 1 if len(ends) else 0)])


@dataclasses.dataclass(frozen=True)
class Layout:
    """Where in a text its symbols stand."""

    text: str
    spans: list[tuple[int, int]]
    unit: str

    @classmethod
    def of(cls, text: str, unit: str, alphabet: str) -> Self:
        text = re.sub(r"[^\S\t\r\n]", " ", normalise(text))  # no-break spaces and the like
        numbers = unit == "tokens" and re.fullmatch(_NUMBERS, text) and re.search(r"\d\d", text)
        found = re.finditer(r"\d+" if numbers else _PATTERNS[unit], text)
        matches = list(itertools.islice(found, MAX_LENGTH + 1))
        if len(matches) > MAX_LENGTH:
            raise UserError(
                f"The cipher has more than {MAX_LENGTH:,} symbols. Solve a part of it, or train "
                "--method=word_fmd on it."
            )
        if unit == "letters":
            # A few letters from outside the alphabet, as in "café", were never enciphered.
            known = [match for match in matches if match[0].lower() in set(alphabet)]
            matches = known if len(known) >= 0.9 * len(matches) else matches
        if not matches:
            advice = "If numbers or other signs stand for them, use --symbols=tokens or characters."
            raise UserError(f"The cipher has no letters. {advice}")
        return cls(text, [match.span() for match in matches], unit)

    def ciphers(self) -> list[Cipher]:
        """The symbols with their word breaks, if those look real, and then without."""
        written = [self.text[start:end] for start, end in self.spans]
        written = [x.lower() for x in written] if self.unit == "letters" else written
        names = tuple(sorted(set(written)))
        if len(names) > MAX_SYMBOLS:
            raise UserError(
                f"The cipher has {len(names):,} distinct symbols; the limit is {MAX_SYMBOLS:,}. "
                "If each stands for a word, train --method=word_fmd on it."
            )
        index = {name: i for i, name in enumerate(names)}
        ids = np.array([index[name] for name in written])
        ends = self._word_ends()
        spaced = [Cipher(names, np.insert(ids, ends, BREAK))] if _look_like_words(ends) else []
        return [*spaced, Cipher(names, ids)]

    def _word_ends(self) -> np.ndarray:
        gaps = [self.text[a:b] for (_, a), (b, _) in itertools.pairwise(self.spans)]
        if self.unit == "tokens":  # the usual gap parts symbols, and any other parts words
            usual = statistics.mode(gaps or [""])
            parted = [gap != usual for gap in gaps]
        else:
            parted = [not re.fullmatch(r"[\w'\u2019]*", gap) for gap in gaps]
        return np.flatnonzero([*parted, True]) + 1

    def fill(self, letters: str) -> str:
        """The text with these letters in place of its symbols."""
        parts, done = [], 0
        for (start, end), letter in zip(self.spans, letters, strict=True):
            capital = self.unit == "letters" and self.text[start].isupper()
            parts += [self.text[done:start], letter.upper() if capital else letter]
            done = end
        return "".join(parts) + self.text[done:]


def _look_like_words(ends: np.ndarray) -> bool:
    """Not so for groups of five, single letters or whole lines."""
    lengths = np.diff(ends, prepend=0)
    alike = max(collections.Counter(lengths.tolist()).values())
    return 2 <= lengths.mean() <= 12 and (len(ends) < 6 or alike < 0.75 * len(ends))
