"""The parts of a cipher problem."""

import dataclasses
import enum
import functools
from typing import Any, Self

from fm_gan_tf.data.plaintext import UNKNOWN
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.spelling import straighten
from fm_gan_tf.data.tokenizer import Tokenizer
from fm_gan_tf.data.vocabulary import Vocabulary


class Side(enum.StrEnum):
    PLAIN = "plain"
    CIPHER = "cipher"

    @property
    def other(self) -> "Side":
        return Side.CIPHER if self is Side.PLAIN else Side.PLAIN

    @property
    def letter(self) -> str:
        """CipherGAN's name for this side."""
        return "X" if self is Side.PLAIN else "Y"


@dataclasses.dataclass(frozen=True)
class Unpaired:
    """All that a method may learn from."""

    plain: Sentences
    cipher: Sentences


@dataclasses.dataclass(frozen=True)
class HeldOut:
    """For evaluation only."""

    cipher: Sentences
    plain: Sentences | None


@dataclasses.dataclass(frozen=True)
class Alphabets:
    """How text becomes ids on each side."""

    plain: Vocabulary
    cipher: Vocabulary
    tokenizer: Tokenizer = dataclasses.field(default_factory=Tokenizer)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        plain = Vocabulary.from_json(stored[Side.PLAIN])
        cipher = Vocabulary.from_json(stored[Side.CIPHER])
        return cls(plain, cipher, Tokenizer(**stored["tokenizer"]))

    @functools.cached_property
    def _plain_rule(self) -> Tokenizer:
        """The casing and tokenising that the plaintext had, as its vocabulary shows them."""
        words = [token for token in self.plain.tokens if token not in ("<pad>", UNKNOWN)]
        lowercase = all(word == word.lower() for word in words)
        if max(map(len, words)) == 1:
            return Tokenizer("characters", lowercase)
        if "." in words or "," in words:
            return Tokenizer("words", lowercase)
        return Tokenizer("whitespace", lowercase)

    def plain_tokens(self, line: str) -> list[str]:
        """A line as people type it, in the plaintext's tokens. Known tokens stay as they are."""
        if self.tokenizer.rule == "characters":
            tokens = self._plain_rule(line)
        else:
            tokens = []
            for chunk in self.tokenizer(line):
                tokens += self._plain_tokens_of(chunk)
        known = self.plain.index
        return [token if token in known else straighten(token) for token in tokens]

    def _plain_tokens_of(self, chunk: str) -> list[str]:
        if chunk in self.plain.index:
            return [chunk]
        if self._plain_rule.lowercase and chunk.lower() in self.plain.index:
            return [chunk.lower()]
        return self._plain_rule(chunk)

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)
