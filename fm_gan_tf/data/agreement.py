"""Finds the one way to split several texts, so that raw and tokenised text can be compared."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Self

from fm_gan_tf.data.tokenizer import SPACE, Tokenizer, split_words

_LINES_SAMPLED = 1000
_RAW_SHARE = 0.1  # of lines with attached punctuation; tokenised corpora have a few
_CASED_SHARE = 0.02


def _sample(lines: Sequence[str]) -> list[str]:
    return list(filter(str.strip, lines[:: len(lines) // _LINES_SAMPLED + 1]))


def is_raw(lines: Sequence[str]) -> bool:
    sample = _sample(lines)
    changed = sum(split_words(x.split()) != x.split() for x in sample if not x.endswith(" ."))
    return changed > _RAW_SHARE * len(sample)


def _is_cased(lines: Sequence[str]) -> bool:
    sample = _sample(lines)
    return sum(line != line.lower() for line in sample) > _CASED_SHARE * len(sample)


@dataclasses.dataclass(frozen=True)
class Agreement:
    tokenizer: Tokenizer
    known: frozenset[str] = frozenset()  # the tokens of those texts that came tokenised

    @classmethod
    def of(cls, texts: Iterable[Sequence[str]], rule: str | None, lowercase: bool | None) -> Self:
        """Raw text is split as the tokenised text is, and case is folded if only some has it."""
        texts = list(filter(None, texts))
        if lowercase is None:
            lowercase = rule is None and len(set(map(_is_cased, texts))) > 1
        if rule is None and any(f" {SPACE} " in line for text in texts for line in _sample(text)):
            rule = "characters"
        if rule is not None:
            return cls(Tokenizer(rule, lowercase, spaces=True))
        tokenised = [text for text in texts if not is_raw(text)]
        if len(tokenised) == len(texts):
            return cls(Tokenizer("whitespace", lowercase))
        words = Tokenizer("words", lowercase)
        return cls(words, frozenset(x for text in tokenised for line in text for x in words(line)))

    def __call__(self, line: str) -> list[str]:
        return self.tokenizer.spelled(line, self.known) if self.known else self.tokenizer(line)

    @property
    def names(self) -> dict[str, str | bool]:
        return {"tokenizer": self.tokenizer.rule, "lowercase": self.tokenizer.lowercase}
