"""Finds the one way to split several texts, so that raw and tokenised text can be compared.

Every line has a say, so neither the order of the lines nor blank ones can change the outcome.
"""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Self

from fm_gan_tf.data.spelling import straighten_quotes
from fm_gan_tf.data.tokenizer import SPACE, Tokenizer, is_unspaced, split_words
from fm_gan_tf.messages import note

_RAW_SHARE = 0.1  # Tokenised corpora have a few lines with punctuation attached to a word.
_CASED_SHARE = 0.02  # Corpora in lower case have a few placeholders, such as UNK.


def _is_over(share: float, test: Callable[[str], bool], lines: Sequence[str]) -> bool:
    """Whether over that share of the lines pass the test. It stops as soon as they have."""
    filled = list(filter(str.strip, lines))
    most = int(share * len(filled))
    beyond = itertools.islice(filter(test, filled), most, None)
    return any(beyond)


def _has_attached_marks(line: str) -> bool:
    chunks = line.split()
    return chunks[-1] != "." and split_words(chunks) != chunks


def _is_raw(lines: Sequence[str]) -> bool:
    return _is_over(_RAW_SHARE, _has_attached_marks, lines)


def _is_cased(lines: Sequence[str]) -> bool:
    return _is_over(_CASED_SHARE, lambda line: line != line.lower(), lines)


def _has_space_tokens(lines: Sequence[str]) -> bool:
    return any(f" {SPACE} " in line for line in lines)


@dataclasses.dataclass(frozen=True)
class Agreement:
    tokenizer: Tokenizer
    known: frozenset[str] = frozenset()  # The tokens of those texts that came tokenised.

    @classmethod
    def of(cls, texts: Iterable[Sequence[str]], rule: str | None, lowercase: bool | None) -> Self:
        """Raw text is split as the tokenised text is, and case is folded if only some has it."""
        texts = [text for text in texts if text]
        if lowercase is None and rule is None:
            cased = [_is_cased(text) for text in texts]
            lowercase = any(cased) and not all(cased)
            if lowercase:
                note("Only some texts have capitals, so case is folded. --nolowercase keeps it.")
        characters = Tokenizer("characters", bool(lowercase), spaces=True, breaks=True)

        if rule is not None:
            return cls(dataclasses.replace(characters, rule=rule))
        if any(map(_has_space_tokens, texts)):
            return cls(characters)
        if any(map(is_unspaced, texts)):
            note("The text is written without spaces, so it is split as by --tokenizer=characters.")
            return cls(dataclasses.replace(characters, spaces=False))

        tokenised = [text for text in texts if not _is_raw(text)]
        if len(tokenised) == len(texts):
            return cls(Tokenizer("whitespace", bool(lowercase), breaks=True))
        if tokenised:
            note(
                "Only some texts have punctuation attached to their words, so it is set apart. "
                "--tokenizer=whitespace leaves it."
            )
        words = Tokenizer("words", bool(lowercase), breaks=True)
        known: set[str] = set()
        for line in itertools.chain.from_iterable(tokenised):
            known.update(words(straighten_quotes(line)))
        return cls(words, frozenset(known))

    def __call__(self, line: str) -> list[str]:
        line = straighten_quotes(line)
        if self.known:
            return self.tokenizer.spelled(line, self.known)
        return self.tokenizer(line)

    @property
    def names(self) -> dict[str, str | bool]:
        return {"tokenizer": self.tokenizer.rule, "lowercase": self.tokenizer.lowercase}
