"""The parts of a cipher problem."""

import dataclasses
import enum
from typing import Any, Self

from fm_gan_tf.data.sentences import Sentences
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
        plain, cipher = (Vocabulary.from_json(stored[side]) for side in Side)
        return cls(plain, cipher, Tokenizer(**stored["tokenizer"]))

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)
