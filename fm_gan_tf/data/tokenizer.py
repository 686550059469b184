"""Splits lines into tokens, by a rule that is stored with each run."""

import dataclasses
import functools
import re
import unicodedata
from collections.abc import Sequence

from fm_gan_tf.data.text_files import normalise
from fm_gan_tf.messages import note

RULES = ("words", "whitespace", "characters", "nltk")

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


def _split_words(chunks: list[str]) -> list[str]:
    """Parts words from the punctuation around them. Text that is tokenised stays as it is."""
    tokens: list[str] = []
    for number, chunk in enumerate(chunks, 1):
        if chunk.isalnum() or not any(map(str.isalnum, chunk)):
            tokens.append(chunk)
            continue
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

    def __call__(self, line: str) -> list[str]:
        line = normalise(line.lower() if self.lowercase else line)
        if self.rule != "characters" and not line.isascii():
            self._warn_if_unspaced(line)
        if self.rule == "nltk":
            import nltk  # takes a second, which the other rules need not wait

            return nltk.word_tokenize(line, preserve_line=True)
        chunks = line.split()
        if self.rule == "characters":
            return list("".join(chunks))
        return _split_words(chunks) if self.rule == "words" else chunks

    def join(self, tokens: Sequence[str]) -> str:
        """As `detokenize`, and closes up the other punctuation that this rule parts."""
        text = detokenize(tokens)
        if self.rule != "words":
            return text
        return re.sub(
            rf"(?<=[¿¡]) | (?=[…،؟।]|{_FULL_WIDTH_MARK})|(?<={_FULL_WIDTH_MARK}) ", "", text
        )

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


def detokenize(tokens: Sequence[str]) -> str:
    """Joins tokens as English is written, with punctuation and clitics attached."""
    text = re.sub(r" ([.,!?;:%)”]+|n't|'(?:s|m|d|re|ve|ll))(?= |$)", r"\1", " ".join(tokens))
    return re.sub(r"(?<!\S)([($“]) ", r"\1", text)
