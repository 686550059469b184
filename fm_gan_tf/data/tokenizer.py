"""Splits lines into tokens, by a rule that is stored with each run."""

import dataclasses
import re
from collections.abc import Sequence

from fm_gan_tf.data.text_files import normalise

_SENTENCE_MARKS = frozenset(".,!?")
_WORD = re.compile(r"""([("“]*)(.*?\w.*?)([.,!?;:)"”]*)""")
_MARK = re.compile(r"\.+|.")


def _split_punctuation(chunks: list[str]) -> list[str]:
    """Parts words from the punctuation around them, unless the line is tokenised already."""
    if _SENTENCE_MARKS.intersection(chunks):
        return chunks
    tokens: list[str] = []
    for chunk in chunks:
        match = _WORD.fullmatch(chunk) if len(chunk) < 100 else None
        if match is None:
            tokens.append(chunk)
            continue
        opening, word, closing = match.groups()
        if closing.startswith(".") and re.fullmatch(r"([^\W\d]\.)+[^\W\d]", word):  # as in u.s.
            word, closing = word + ".", closing[1:]
        tokens += [*opening, word, *_MARK.findall(closing)]
    return tokens


@dataclasses.dataclass(frozen=True)
class Tokenizer:
    rule: str = "whitespace"  # or characters, words, nltk
    lowercase: bool = False

    def __call__(self, line: str) -> list[str]:
        line = normalise(line.lower() if self.lowercase else line)
        if self.rule == "nltk":
            import nltk  # takes a second, which the other rules need not wait

            return nltk.word_tokenize(line, preserve_line=True)
        chunks = line.split()
        if self.rule == "characters":
            return list("".join(chunks))
        return _split_punctuation(chunks) if self.rule == "words" else chunks


def detokenize(tokens: Sequence[str]) -> str:
    """Joins tokens as English is written, with punctuation and clitics attached."""
    text = re.sub(r" ([.,!?;:%)”]+|n't|'(?:s|m|d|re|ve|ll))(?= |$)", r"\1", " ".join(tokens))
    return re.sub(r"(?<!\S)([($“]) ", r"\1", text)
