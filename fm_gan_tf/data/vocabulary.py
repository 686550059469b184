"""The map between tokens and ids."""

import collections
import dataclasses
import functools
import itertools
from collections.abc import Iterable, Sequence
from typing import Any, Self

from fm_gan_tf.data.sentences import PAD, Sentences

# The reserved ids of a vocabulary for generating text. END also starts each sentence.
SPECIAL = ("<pad>", "<end>", "<unk>")
END = 1
UNKNOWN = 2
FIRST_WORD = 3
HIDDEN = 3  # Style transfer reserves one more, for a gap in a sentence.


@dataclasses.dataclass(frozen=True)
class Vocabulary:
    """No text encodes to the first `reserved` ids, so a word spelled `<pad>` stays a word."""

    tokens: tuple[str, ...]
    reserved: int = 1

    @classmethod
    def from_text(
        cls,
        sentences: Iterable[Sequence[str]],
        special: Sequence[str] = ("<pad>",),
        size: int | None = None,
    ) -> Self:
        """Keeps the `size` most frequent words, in order of frequency."""
        counts = collections.Counter(itertools.chain.from_iterable(sentences))
        words = [word for word, _ in counts.most_common(size)]
        return cls((*special, *words), len(special))

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(tuple(stored["tokens"]), stored["reserved"])

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def __len__(self) -> int:
        return len(self.tokens)

    @functools.cached_property
    def index(self) -> dict[str, int]:
        return {token: i for i, token in enumerate(self.tokens) if i >= self.reserved}

    def encode(self, sentences: Iterable[Sequence[str]], unknown: int = PAD) -> Sentences:
        index = self.index
        return Sentences.of([index.get(token, unknown) for token in row] for row in sentences)

    def decode(self, sentences: Iterable[Sequence[int]]) -> list[list[str]]:
        return [[self.tokens[i] for i in row] for row in sentences]
