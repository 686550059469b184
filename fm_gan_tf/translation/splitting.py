"""How one language's lines become words, and its words become lines again."""

import dataclasses
import functools
from collections.abc import Container, Sequence
from typing import Any, Self

import regex

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.spelling import normalise
from fm_gan_tf.data.tokenizer import Tokenizer

# Text without spaces is split into characters, but for the numbers and foreign words within it.
_FOREIGN = r"[\p{Latin}\p{Greek}\p{Cyrillic}\d]"
_UNSPACED_TOKEN = regex.compile(rf"{_FOREIGN}+(?:[-.,:/']{_FOREIGN}+)*|(?=\S)\X")
_NEEDLESS_SPACE = regex.compile(rf"(?<!{_FOREIGN}) | (?!{_FOREIGN})")

_NUMBER = regex.compile(r"[^\w\s]?\d")  # at a token's start, as in 2012, 10h30, 3rd or $5
_DOUBLE_NAME = regex.compile(r"\p{Lu}\p{L}*(?:-\p{L}+)*-\p{Lu}\p{L}+")  # as in Jean-Pierre
_ELISION = regex.compile(r"(\p{L}+)['\u2019](\w.*)")  # as in l'herbe


def is_number(token: str) -> bool:
    return bool(_NUMBER.match(token))


@dataclasses.dataclass(frozen=True)
class Splitter:
    """Its tokens are as they were typed. `fold` spells one as the vocabulary does."""

    tokenizer: Tokenizer
    unspaced: bool = False  # If so, only the tokenizer's casing is used.

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(Tokenizer(**stored["tokenizer"]), stored["unspaced"])

    @functools.cached_property
    def _keeping_case(self) -> Tokenizer:
        return dataclasses.replace(self.tokenizer, lowercase=False)

    def fold(self, token: str) -> str:
        return token.lower() if self.tokenizer.lowercase else token

    def fold_rows(self, rows: Rows) -> Rows:
        return [list(map(self.fold, row)) for row in rows]

    def split(self, line: str) -> list[str]:
        """A line of the training text."""
        if self.unspaced:
            return _UNSPACED_TOKEN.findall(normalise(line))
        return self._keeping_case(line)

    def split_like(self, line: str, known: Container[str], keep_names: bool = False) -> list[str]:
        """Any later line, divided as the training text with the `known` words would have it.

        With `keep_names`, a hyphen does not part two words with capitals.
        """
        if self.unspaced:
            return self.split(line)
        whole = _WholeTokens(self, known, keep_names)
        tokens = []
        for token in self._keeping_case.spelled(line, whole):
            # An article comes off an unknown word too, and only the word is then copied.
            elision = _ELISION.fullmatch(token)
            if elision and token not in whole and f"{elision[1]}'" in whole:
                tokens += [f"{elision[1]}'", elision[2]]
            else:
                tokens.append(token)
        return tokens

    def join(self, tokens: Sequence[str]) -> str:
        """The text as a person would type it."""
        if not self.unspaced:
            return self.tokenizer.join(tokens)
        return _NEEDLESS_SPACE.sub("", " ".join(tokens))


@dataclasses.dataclass(frozen=True)
class _WholeTokens:
    """The tokens that are divided no further."""

    splitter: Splitter
    known: Container[str]
    keep_names: bool

    def __contains__(self, token: object) -> bool:
        assert isinstance(token, str)
        if self.splitter.fold(token) in self.known:
            return True
        if self.keep_names and _DOUBLE_NAME.fullmatch(token):
            return True
        return is_number(token) and not token.endswith(".")
