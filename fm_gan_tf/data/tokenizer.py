"""Splits items into tokens, by a rule that is stored with each run, and joins them again."""

import dataclasses
import functools
import re
import unicodedata
from collections.abc import Container, Iterable, Sequence
from typing import Any

import regex

from fm_gan_tf.data.spelling import CURLY_APOSTROPHE, normalise, straighten
from fm_gan_tf.messages import note

RULES = ("words", "whitespace", "characters", "nltk")

SPACE = "\N{LOWER ONE EIGHTH BLOCK}"  # The token between words, among characters.
LINE_BREAK = "\N{DOWNWARDS ARROW WITH CORNER LEFTWARDS}"  # The token between an item's lines.
CLITIC = re.compile(r"n't|'(?:s|m|d|re|ve|ll)")

# The ways in which corpora divide a word.
_DIVISIONS = [
    re.compile(rf"({CLITIC.pattern})$"),  # do n't
    re.compile(r"('\w+)$"),  # don 't
    re.compile(r"^(\w+')"),  # l' eau
    re.compile("(')"),  # don ' t
    re.compile(r"(\W)"),  # well - known
]
# What people type with no space around it.
_RUN_ON = regex.compile(
    r"(?=[\p{Extended_Pictographic}\p{Regional_Indicator}])\X"  # An emoji.
    r"|(?<=\p{L})(?:[,;!?]|\.{2,})(?=\p{L})"  # A mark between two letters.
    r"|(?<=\p{Ll}{3})\.(?=\p{Lu}\p{Ll})"  # A full stop between two sentences.
)
_MARK = re.compile(r"\.+|.")
_INITIALS = re.compile(r"([^\W\d]\.)+[^\W\d]")  # As in u.s.
_TITLE = re.compile(r"mrs?|ms|dr|prof|st|vs", re.IGNORECASE)
_FOREIGN_SYMBOL = re.compile(r"[^\w\0-\x7f]")
# Apostrophes, hyphens and separators of digits, in several scripts.
_WITHIN_WORDS = "\u2018\u2019\u2010\u2011\u2013\xb7\u05be\u05f3\u05f4\u066b\u066c"
# Thai and Lao, Burmese, Khmer, kana and Han.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{5,}")
_LONGER_THAN_ANY_WORD = 15
_FULL_WIDTH_MARK = "[\u3001\u3002\u3008-\u3011\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f]"
_SPACE_AT_FOREIGN_MARK = re.compile(rf" (?=[…،؟।]|{_FULL_WIDTH_MARK})|(?<={_FULL_WIDTH_MARK}) ")
_SPACE_IN_CLITIC = re.compile(r"(?<=\w) (?:' (?=(?:[stdm]|re|ve|ll)\b)|(?=n't\b))")
# Moses would pair the Penn Treebank's quotes by counting, so private characters stand in for them.
_OPENING_QUOTE = "\U000f0000"
_CLOSING_QUOTE = "\U000f0001"
_PENN_QUOTES = {"``": _OPENING_QUOTE, "''": _CLOSING_QUOTE}


def split_words(chunks: list[str]) -> list[str]:
    """Parts words from the punctuation around them. Text that is tokenised stays as it is."""
    tokens: list[str] = []
    for number, chunk in enumerate(chunks, 1):
        if chunk.isalnum() or not any(map(str.isalnum, chunk)):
            tokens.append(chunk)
            continue
        if "://" not in chunk:
            chunk = _RUN_ON.sub(r" \g<0> ", chunk)
        for piece in _FOREIGN_SYMBOL.sub(_spaced, chunk).split():
            rest = piece.lstrip('("')
            word = rest.rstrip('.,!?;:)"')
            opening = piece.removesuffix(rest)
            closing = _MARK.findall(rest[len(word) :])
            if word and closing[:1] == ["."] and _is_abbreviation(word, number, chunks):
                word += closing.pop(0)
            tokens += filter(None, [*opening, word, *closing])
    return tokens


def _spaced(match: re.Match[str]) -> str:
    symbol = match[0]
    if unicodedata.category(symbol).startswith("P") and symbol not in _WITHIN_WORDS:
        return f" {symbol} "
    return symbol


def _is_abbreviation(word: str, number: int, chunks: list[str]) -> bool:
    """Whether the full stop after a word belongs to it. It is in that chunk, counting from 1."""
    if chunks[-1] == ".":  # The line's own full stop stands apart, so this one does not end it.
        return True
    if _INITIALS.fullmatch(word):
        return True
    return bool(_TITLE.fullmatch(word)) and number < len(chunks)


def _unspaced_run(line: str) -> str | None:
    """A stretch of a script without spaces, unless the line has been divided into words."""
    if line.isascii():
        return None
    run = _UNSPACED.search(line)
    if run and (len(run[0]) >= _LONGER_THAN_ANY_WORD or " " not in line.strip()):
        return run[0]
    return None


def is_unspaced(lines: Sequence[str]) -> bool:
    """Whether most of a text is written without spaces, as Chinese, Japanese and Thai are."""
    filled = list(filter(str.strip, lines))
    return sum(_unspaced_run(line) is not None for line in filled) > len(filled) / 2


@dataclasses.dataclass(frozen=True)
class Tokenizer:
    rule: str = "whitespace"  # One of RULES.
    lowercase: bool = False
    spaces: bool = False  # Whether the characters rule has a token between words.
    breaks: bool = False  # Whether a line break is a token. Otherwise it is a space.

    def __call__(self, item: str) -> list[str]:
        item = normalise(item)
        if self.breaks and "\n" in item:
            first, *others = item.split("\n")
            tokens = self._split(first)
            for line in others:
                tokens += [LINE_BREAK, *self._split(line)]
        else:
            tokens = self._split(item)
        if self.lowercase:
            return [token.lower() for token in tokens]
        return tokens

    def _split(self, line: str) -> list[str]:
        chunks = line.split()
        if self.rule == "characters":
            is_split_already = all(len(chunk) == 1 for chunk in chunks)
            between = SPACE if self.spaces and not is_split_already else ""
            return list(between.join(chunks))
        self._warn_if_unspaced(line)
        if self.rule == "nltk":
            import nltk  # It takes a second, which the other rules need not wait.

            return nltk.word_tokenize(line, preserve_line=True)
        if self.rule == "words":
            return split_words(chunks)
        return chunks

    def spelled(self, line: str, known: Container[str]) -> list[str]:
        """A line's tokens, divided as a corpus with the `known` tokens would have them."""
        if self.rule == "nltk" and CURLY_APOSTROPHE not in known:
            line = straighten(line)  # NLTK finds clitics by a straight apostrophe only.
        divisions = _DIVISIONS if self.rule == "words" else []
        row = self(line)
        tokens: list[str] = []
        for number, token in enumerate(row, 1):
            tokens += _divided(token, known, divisions)
            is_inner_stop = tokens[-1] == "." and len(tokens) > 1 and number < len(row)
            if is_inner_stop and f"{tokens[-2]}." in known:
                tokens[-2:] = [f"{tokens[-2]}."]  # The corpus has it as an abbreviation.
        return tokens

    def join(self, tokens: Sequence[str]) -> str:
        """The text as a person would type it."""
        if self.rule == "characters":
            return "".join(tokens).replace(SPACE, " ").replace(LINE_BREAK, "\n")
        if self.rule == "words":
            return _SPACE_AT_FOREIGN_MARK.sub("", detokenize(tokens))
        return detokenize(tokens)

    @functools.cached_property
    def _warned_of(self) -> list[str]:
        return []

    def _warn_if_unspaced(self, line: str) -> None:
        run = _unspaced_run(line)
        if run and not self._warned_of:
            self._warned_of.append(run)
            note(
                f"Warning: {run[:20]} is read as one token. For a language without spaces, "
                "give --tokenizer=characters (or --char_level, to decipher)."
            )


def _divided(token: str, known: Container[str], divisions: Iterable[re.Pattern[str]]) -> list[str]:
    """The first way to write a token with known parts only, or else the token as it is."""
    if token in known or token.isalnum():
        return [token]
    straight = straighten(token)
    if straight in known:
        return [straight]
    for division in divisions:
        parts = [part for part in division.split(straight) if part]
        if all(part in known for part in parts):
            return parts
    return [token]


def _lines_of(tokens: Iterable[str]) -> list[list[str]]:
    lines: list[list[str]] = [[]]
    for token in tokens:
        if token == LINE_BREAK:
            lines.append([])
        else:
            lines[-1].append(token)
    return lines


def chunks_of(item: str) -> list[str]:
    """What stands between an item's spaces, and its line breaks. `spaced` joins them again."""
    return item.replace("\n", f" {LINE_BREAK} ").split()


def spaced(tokens: Iterable[str]) -> str:
    """An item with a space between its tokens, and with its line breaks."""
    return "\n".join(" ".join(line) for line in _lines_of(tokens))


def detokenize(tokens: Iterable[str]) -> str:
    """By Moses's rules, and the Penn Treebank's for clitics and quotes."""
    return "\n".join(_detokenized(line) for line in _lines_of(tokens))


def _detokenized(line: list[str]) -> str:
    text = " ".join(_PENN_QUOTES.get(token, token) for token in line)
    text = _SPACE_IN_CLITIC.sub(lambda match: match[0].strip(), text)
    text = _moses().detokenize(text.split(), unescape=False)
    text = re.sub(f"{_OPENING_QUOTE} ?| ?{_CLOSING_QUOTE}", '"', text)
    return text.replace(" ”", "”")


@functools.cache
def _moses() -> Any:
    import sacremoses  # It takes a second.

    return sacremoses.MosesDetokenizer()
