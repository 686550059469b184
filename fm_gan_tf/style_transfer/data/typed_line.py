"""A line as it was typed, so that edits of its tokens leave its capitals and spacing alone."""

import dataclasses
import re
from collections.abc import Container, Iterable
from typing import NamedTuple, Self

from fm_gan_tf.data.spelling import normalise
from fm_gan_tf.data.tokenizer import CLITIC, Tokenizer
from fm_gan_tf.style_transfer.data.raw_text import is_word, known_spelling

_SENTENCE_END = re.compile(r"[.!?…:]")
_QUOTES = frozenset('"“«')
_APOSTROPHE = "\N{RIGHT SINGLE QUOTATION MARK}"
# In a headline, only short words lack a capital, and at most one word in three does.
_SHORT_WORD = 3
_WORDS_FOR_EACH_SMALL_ONE = 3


class _Token(NamedTuple):
    before: str  # What stands between it and the last token.
    typed: str
    starts_sentence: bool = False


@dataclasses.dataclass(frozen=True)
class TypedLine:
    words: list[str]  # As the vocabulary spells them.
    tokens: list[_Token]
    rest: str  # What follows the last token.
    space: str  # What goes between words.

    @classmethod
    def read(cls, line: str, tokenizer: Tokenizer, known: Container[str]) -> Self:
        """`tokenizer` must not fold case."""
        line = normalise(line)
        words = []
        tokens = []
        position = 0
        awaits_sentence = True
        for token in tokenizer(line):
            for word, typed in _spellings(token, known):
                start = line.find(typed, position)
                if start < 0:  # NLTK respells quotes. They go with the space before the next token.
                    start = position
                    typed = ""
                before = line[position:start]
                position = start + len(typed)
                words.append(word)
                tokens.append(_Token(before, typed, awaits_sentence and is_word(typed)))

                touches_next = not line[position : position + 1].isspace()
                opens_quote = typed in _QUOTES and bool(before) and touches_next
                if opens_quote or _SENTENCE_END.match(typed):
                    awaits_sentence = True
                elif is_word(typed):
                    awaits_sentence = False
        space = "" if tokenizer.rule == "characters" else " "
        return cls(words, tokens, line[position:], space)

    @property
    def text(self) -> str:
        return _text_of(self.tokens) + self.rest

    def names(self) -> list[bool]:
        """Which tokens have a capital that neither a sentence's start nor shouting explains."""
        names = [False] * len(self.tokens)
        if self._is_headline():
            return names
        next_is_name = False
        for place, token in reversed(list(enumerate(self.tokens))):
            # A first word is part of the name that follows it, as in Happy Garden.
            if _is_capitalised(token.typed):
                names[place] = next_is_name or not token.starts_sentence
            next_is_name = _is_capitalised(token.typed) and not token.starts_sentence
        return names

    def _is_headline(self) -> bool:
        words = [token.typed for token in self.tokens if token.typed.isalpha()]
        small = [word for word in words if word.islower()]
        if any(len(word) > _SHORT_WORD for word in small):
            return False
        return len(words) >= _WORDS_FOR_EACH_SMALL_ONE * len(small)

    def edited(self, edits: Iterable[tuple[int, int, tuple[str, ...]]]) -> str:
        """The line with the tokens from each start up to its end replaced by other words."""
        line = self.text
        tokens = [*self.tokens, _Token(self.rest, "")]
        for start, end, words in sorted(edits, reverse=True):
            first = tokens[start]
            following = tokens[end]
            is_shouted = line.isupper() or any(_is_shouted(x.typed) for x in tokens[start:end])
            new = [_Token(self.space, _as_typed(word, line, is_shouted)) for word in words]
            if _stands_alone(first.typed) and (new or _stands_alone(following.typed)):
                if start == end:
                    following = self._moved_along(first, start)
                head, *others = *new, following
                *new, following = _in_place_of(first, head), *others
            for place, token in enumerate(new):
                if not _stands_alone(token.typed):
                    new[place] = token._replace(before="")
            tokens[start : end + 1] = [*new, following]
        return _text_of(tokens)

    def _moved_along(self, token: _Token, place: int) -> _Token:
        """A word loses the capital that only the start of its sentence gave it."""
        if token.starts_sentence and _is_capitalised(token.typed):
            return _Token(self.space, self.words[place])
        return _Token(self.space, token.typed)


def _spellings(token: str, known: Container[str]) -> list[tuple[str, str]]:
    """A token's one or two words, each as the vocabulary spells it and as it was typed."""
    words = known_spelling(token, known, lowercase=False)
    if words[0] not in known:
        words = known_spelling(token, known, lowercase=True)
    if len(words) == 1:
        return [(words[0], token)]
    stem, clitic = words
    return [(stem, token[: -len(clitic)]), (clitic, token[-len(clitic) :])]


def _text_of(tokens: list[_Token]) -> str:
    return "".join(token.before + token.typed for token in tokens)


def _in_place_of(old: _Token, new: _Token) -> _Token:
    """The new token, with the old one's spacing and first capital."""
    typed = new.typed
    if _is_capitalised(old.typed) or (old.starts_sentence and old.typed.isupper()):
        typed = typed[:1].upper() + typed[1:]
    return _Token(old.before, typed, old.starts_sentence)


def _is_capitalised(text: str) -> bool:
    return text[:1].isupper() and not text.isupper()


def _is_shouted(text: str) -> bool:
    return len(text) > 1 and text.isupper()


def _stands_alone(text: str) -> bool:
    """Whether it is a word, and not the end of one, such as n't."""
    plain = text.lower().replace(_APOSTROPHE, "'")
    return is_word(text) and not CLITIC.fullmatch(plain)


def _as_typed(word: str, line: str, is_shouted: bool) -> str:
    """A new word, with the capitals and the apostrophe that the line's writer would give it."""
    if _APOSTROPHE in line:
        word = word.replace("'", _APOSTROPHE)
    if is_shouted or (word == "i" and not line.islower()):
        return word.upper()
    return word
