"""Splits lines into tokens, by a rule that is stored with each run."""

import dataclasses
import functools
import re
import unicodedata
from collections.abc import Container, Sequence
from typing import Any

import regex

from fm_gan_tf.data.text_files import normalise
from fm_gan_tf.messages import note

RULES = ("words", "whitespace", "characters", "nltk")

SPACE = "\N{LOWER ONE EIGHTH BLOCK}"  # the token between words, among characters
CLITIC = re.compile(r"n't|'(?:s|m|d|re|ve|ll)")
# The ways in which corpora divide a word: do n't, don 't, l' eau, don ' t, and at every mark.
_DIVISIONS = [
    re.compile(x) for x in (rf"({CLITIC.pattern})$", r"('\w+)$", r"^(\w+')", "(')", r"(\W)")
]
# What people type with no space around it: emoji, and marks between words.
_RUN_ON = regex.compile(
    r"(?=[\p{Extended_Pictographic}\p{Regional_Indicator}])\X|(?<=\p{L})(?:[,;!?]|\.{2,})(?=\p{L})"
    r"|(?<=\p{Ll}{3})\.(?=\p{Lu}\p{Ll})"
)
_MARK = re.compile(r"\.+|.")
_INITIALS = re.compile(r"([^\W\d]\.)+[^\W\d]")  # as in u.s.
_TITLE = re.compile(r"mrs?|ms|dr|prof|st|vs", re.IGNORECASE)
_FOREIGN_SYMBOL = re.compile(r"[^\w\0-\x7f]")
# Apostrophes, hyphens and separators of digits, in several scripts.
_WITHIN_WORDS = "\u2018\u2019\u2010\u2011\u2013\xb7\u05be\u05f3\u05f4\u066b\u066c"
# Thai and Lao, Burmese, Khmer, kana and Han.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{5,}")
_FULL_WIDTH_MARK = "[\u3001\u3002\u3008-\u3011\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f]"


def _spaced(match: re.Match[str]) -> str:
    is_mark = unicodedata.category(match[0]).startswith("P") and match[0] not in _WITHIN_WORDS
    return f" {match[0]} " if is_mark else match[0]


def split_words(chunks: list[str]) -> list[str]:
    """Parts words from the punctuation around them. Text that is tokenised stays as it is."""
    tokens: list[str] = []
    for number, chunk in enumerate(chunks, 1):
        if chunk.isalnum() or not any(map(str.isalnum, chunk)):
            tokens.append(chunk)
            continue
        chunk = chunk if "://" in chunk else _RUN_ON.sub(r" \g<0> ", chunk)
        for piece in _FOREIGN_SYMBOL.sub(_spaced, chunk).split():
            rest = piece.lstrip('("')
            word = rest.rstrip('.,!?;:)"')
            opening, closing = piece.removesuffix(rest), _MARK.findall(rest[len(word) :])
            # If a line's own full stop stands apart, one on a word marks an abbreviation.
            if (
                closing[:1] == ["."]
                and word
                and (
                    chunks[-1] == "."
                    or _INITIALS.fullmatch(word)
                    or (_TITLE.fullmatch(word) and number < len(chunks))
                )
            ):
                word += closing.pop(0)
            tokens += filter(None, [*opening, word, *closing])
    return tokens


@dataclasses.dataclass(frozen=True)
class Tokenizer:
    rule: str = "whitespace"  # one of RULES
    lowercase: bool = False
    spaces: bool = False  # whether the characters rule has a token between words

    def __call__(self, line: str) -> list[str]:
        tokens = self._split(normalise(line))
        return [token.lower() for token in tokens] if self.lowercase else tokens

    def _split(self, line: str) -> list[str]:
        if self.rule != "characters" and not line.isascii():
            self._warn_if_unspaced(line)
        if self.rule == "nltk":
            import nltk  # takes a second, which the other rules need not wait

            return nltk.word_tokenize(line, preserve_line=True)
        chunks = line.split()
        if self.rule == "characters":
            are_words = self.spaces and max(map(len, chunks), default=0) > 1
            return list((SPACE * are_words).join(chunks))
        return split_words(chunks) if self.rule == "words" else chunks

    def spelled(self, line: str, known: Container[str]) -> list[str]:
        """A line's tokens, divided as a corpus with the `known` tokens would have them."""
        tokens: list[str] = []
        for token, next_one in zip(row := self(line), [*row[1:], ""], strict=False):
            tokens += [token] if self.rule != "words" else _divided(token, known)
            if next_one and tokens[-1] == "." and len(tokens) > 1 and f"{tokens[-2]}." in known:
                tokens[-2:] = [f"{tokens[-2]}."]  # an abbreviation
        return tokens

    def join(self, tokens: Sequence[str]) -> str:
        """The text as a person would type it."""
        if self.rule == "characters":
            return "".join(tokens).replace(SPACE, " ")
        text = detokenize(tokens)
        if self.rule != "words":
            return text
        return re.sub(rf" (?=[…،؟।]|{_FULL_WIDTH_MARK})|(?<={_FULL_WIDTH_MARK}) ", "", text)

    @functools.cached_property
    def _warned_of(self) -> list[str]:
        return []

    def _warn_if_unspaced(self, line: str) -> None:
        if self._warned_of or not (run := _UNSPACED.search(line)):
            return
        # In text that is divided into words, a long name may be one of them.
        if len(run[0]) >= 15 or " " not in line.strip():
            self._warned_of.append(run[0])
            note(
                f"Warning: {run[0][:20]} is read as one token. For a language without spaces, "
                "give --tokenizer=characters (or --char_level, to decipher)."
            )


def _divided(token: str, known: Container[str]) -> list[str]:
    if token in known or token.isalnum():
        return [token]
    plain = token.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    ways = ([plain], *(list(filter(None, rule.split(plain))) for rule in _DIVISIONS))
    return next((way for way in ways if all(part in known for part in way)), [token])


@functools.cache
def _moses() -> Any:
    import sacremoses  # takes a second

    return sacremoses.MosesDetokenizer()


def detokenize(tokens: Sequence[str]) -> str:
    """By Moses's rules, which lack the Penn Treebank's clitics and closing quotes."""
    text = re.sub(r"(?<=\w) (?:' (?=(?:[stdm]|re|ve|ll)\b)|(?=n't\b))", _closed, " ".join(tokens))
    return _moses().detokenize(text.split(), unescape=False).replace(" ”", "”")


def _closed(match: re.Match[str]) -> str:
    return match[0].strip()
