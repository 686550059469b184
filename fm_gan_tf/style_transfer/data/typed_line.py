"""A line as it was typed, so that edits of its tokens leave its capitals and spacing alone."""

import dataclasses
import re
from collections.abc import Container, Iterable
from typing import NamedTuple, Self

from fm_gan_tf.data.text_files import normalise
from fm_gan_tf.data.tokenizer import CLITIC, Tokenizer
from fm_gan_tf.style_transfer.data.raw_text import known_spelling

_SENTENCE_END = re.compile(r"[.!?…:]")
_QUOTES = frozenset('"“«')
_APOSTROPHE = "\N{RIGHT SINGLE QUOTATION MARK}"


class _Token(NamedTuple):
    before: str  # what stands between it and the last token
    typed: str
    starts_sentence: bool = False


@dataclasses.dataclass(frozen=True)
class TypedLine:
    words: list[str]  # as the vocabulary spells them
    tokens: list[_Token]
    rest: str  # after the last token
    space: str  # between words

    @classmethod
    def read(cls, line: str, tokenizer: Tokenizer, known: Container[str]) -> Self:
        """`tokenizer` must not fold case."""
        line, words, tokens, at, starts = normalise(line), [], [], 0, True
        for token in tokenizer(line):
            spelled = known_spelling(token, known, False)
            if spelled[0] not in known:
                spelled = known_spelling(token, known, True)
            ending = len(token) - sum(map(len, spelled[1:]))  # where a clitic starts
            for word, typed in zip(spelled, (token[:ending], token[ending:]), strict=False):
                start = line.find(typed, at)
                if start < 0:  # NLTK respells quotes. They go with the space before the next token
                    start, typed = at, ""
                before, at = line[at:start], start + len(typed)
                tokens.append(_Token(before, typed, starts and _is_word(typed)))
                words.append(word)
                quotes = typed in _QUOTES and bool(before) and not line[at : at + 1].isspace()
                starts = (
                    quotes or bool(_SENTENCE_END.match(typed)) or (starts and not _is_word(typed))
                )
        return cls(words, tokens, line[at:], "" if tokenizer.rule == "characters" else " ")

    @property
    def text(self) -> str:
        return "".join(token.before + token.typed for token in self.tokens) + self.rest

    def names(self) -> list[bool]:
        """Which tokens have a capital that neither a sentence's start nor shouting explains."""
        words = [x.typed for x in self.tokens if x.typed.isalpha()]
        small = [word for word in words if word.islower()]
        if all(len(word) <= 3 for word in small) and len(words) >= 3 * len(small):  # a headline
            return [False] * len(self.tokens)
        names = [_is_capitalised(x.typed) and not x.starts_sentence for x in self.tokens]
        # A first word is part of the name that follows it, as in Happy Garden.
        follows = [*names[1:], False]
        return [
            name or (next_is and _is_capitalised(x.typed))
            for x, name, next_is in zip(self.tokens, names, follows, strict=False)
        ]

    def edited(self, edits: Iterable[tuple[int, int, tuple[str, ...]]]) -> str:
        """The line with the tokens from each start up to its end replaced by other words."""
        tokens, line = [*self.tokens, _Token(self.rest, "")], self.text
        for start, end, words in sorted(edits, reverse=True):
            first, after = tokens[start], tokens[end]
            shouted = line.isupper() or any(_is_shouted(x.typed) for x in tokens[start:end])
            new = [_Token(self.space, _as_typed(word, line, shouted)) for word in words]
            if _stands_alone(first.typed) and (new or _stands_alone(after.typed)):
                if start == end:  # the old word moves along, and may lose its capital
                    moved = first.starts_sentence and _is_capitalised(first.typed)
                    after = _Token(self.space, self.words[start] if moved else first.typed)
                head, *others = *new, after
                capital = _is_capitalised(first.typed) or (
                    first.starts_sentence and first.typed.isupper()
                )
                typed = head.typed[:1].upper() + head.typed[1:] if capital else head.typed
                *new, after = _Token(first.before, typed, first.starts_sentence), *others
            new = [x if _stands_alone(x.typed) else x._replace(before="") for x in new]
            tokens[start : end + 1] = [*new, after]
        return "".join(token.before + token.typed for token in tokens)


def _is_word(text: str) -> bool:
    return any(map(str.isalnum, text))


def _is_capitalised(text: str) -> bool:
    return text[:1].isupper() and not text.isupper()


def _is_shouted(text: str) -> bool:
    return len(text) > 1 and text.isupper()


def _stands_alone(text: str) -> bool:
    """Whether it is a word, and not the end of one, such as n't."""
    plain = text.lower().replace(_APOSTROPHE, "'")
    return _is_word(text) and not CLITIC.fullmatch(plain)


def _as_typed(word: str, line: str, shouted: bool) -> str:
    """A new word, with the capitals and the apostrophe that the line's writer would give it."""
    if _APOSTROPHE in line:
        word = word.replace("'", _APOSTROPHE)
    return word.upper() if shouted or (word == "i" and not line.islower()) else word
