"""Fits any sentence to a model that knows only some words and lengths, and loses none of it."""

import difflib
import itertools
import re
from collections.abc import Container, Sequence

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.tokenizer import CLITIC

_CLITIC = re.compile(rf"(.+?)({CLITIC.pattern})")
_BREAKS = (frozenset(".!?"), frozenset(",;:"))


def known_spelling(token: str, known: Container[str], lowercase: bool) -> list[str]:
    """The token as the vocabulary spells it (`Don't` as `do n't`), or else as it was typed."""
    word = token.lower() if lowercase else token
    for spelling in (word, word.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")):
        if spelling in known:
            return [spelling]
        if (match := _CLITIC.fullmatch(spelling)) and match[2] in known:
            return [match[1] if match[1] in known else token[: match.end(1)], match[2]]
    return [token]


def pieces(row: list[str], length: int) -> Rows:
    """Cuts a long line after the last full stop that fits, or comma, or else at `length`."""
    cut, start = [], 0
    while len(row) - start > length:
        ends = range(start + length, start + 1, -1)
        breaks = (end for marks in _BREAKS for end in ends if row[end - 1] in marks)
        end = next(breaks, start + length)
        cut.append(row[start:end])
        start = end
    return [*cut, row[start:]] if row else []


def sentences(row: list[str], length: int) -> Rows:
    """Cuts a line after each sentence, and any sentence into `pieces`."""
    ends = [
        end
        for end in range(1, len(row))
        if row[end - 1] in _BREAKS[0] and row[end][0].isalnum() and len(row) - end > 1
    ]
    spans = itertools.pairwise([0, *ends, len(row)])
    return [piece for start, end in spans for piece in pieces(row[start:end], length)]


def carry_unknown(
    source: Sequence[str], output: Sequence[str | None], known: Container[str]
) -> list[str]:
    """Puts each unknown word of the source, once, where the output has None or left it out."""
    seen = [word if word in known else None for word in source]
    result: list[str] = []
    for _, a, b, c, d in difflib.SequenceMatcher(None, seen, output, False).get_opcodes():
        waiting = (word for word in source[a:b] if word not in known)
        result += filter(None, (word or next(waiting, None) for word in output[c:d]))
        result += waiting
    return result
