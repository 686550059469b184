"""Fits any sentence to a model that knows only some words and lengths, and loses none of it."""

import difflib
import itertools
import re
from collections.abc import Container, Sequence

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.tokenizer import CLITIC

_WITH_CLITIC = re.compile(rf"(.+?)({CLITIC.pattern})")
_STOPS = frozenset(".!?")
_PAUSES = frozenset(",;:")


def is_word(token: str) -> bool:
    return any(map(str.isalnum, token))


def known_spelling(token: str, known: Container[str], lowercase: bool) -> list[str]:
    """The token as the vocabulary spells it (`Don't` as `do n't`), or else as it was typed."""
    word = token.lower() if lowercase else token
    for spelling in (word, word.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")):
        if spelling in known:
            return [spelling]
        match = _WITH_CLITIC.fullmatch(spelling)
        if match and match[2] in known:
            stem = match[1] if match[1] in known else token[: match.end(1)]
            return [stem, match[2]]
    return [token]


def pieces(row: list[str], length: int) -> Rows:
    """Cuts a long line after the last full stop that fits, or comma, or else at `length`."""
    if not row:
        return []
    cut = []
    start = 0
    while len(row) - start > length:
        end = _best_break(row, start, start + length)
        cut.append(row[start:end])
        start = end
    return [*cut, row[start:]]


def _best_break(row: list[str], start: int, latest: int) -> int:
    for marks in (_STOPS, _PAUSES):
        for end in range(latest, start + 1, -1):
            if row[end - 1] in marks:
                return end
    return latest


def sentences(row: list[str], length: int) -> Rows:
    """Cuts a line after each sentence, and any sentence into `pieces`."""
    ends = []
    for end in range(1, len(row) - 1):  # One last token is no sentence of its own.
        if row[end - 1] in _STOPS and row[end][0].isalnum():
            ends.append(end)
    cut = []
    for start, end in itertools.pairwise([0, *ends, len(row)]):
        cut += pieces(row[start:end], length)
    return cut


def carry_unknown(
    source: Sequence[str], output: Sequence[str | None], known: Container[str]
) -> list[str]:
    """Puts each unknown word of the source, once, where the output has None or left it out."""
    seen = [word if word in known else None for word in source]
    matcher = difflib.SequenceMatcher(None, seen, output, autojunk=False)
    result = []
    for _, start, end, output_start, output_end in matcher.get_opcodes():
        waiting = [word for word in source[start:end] if word not in known]
        for word in output[output_start:output_end]:
            if word is not None:
                result.append(word)
            elif waiting:
                result.append(waiting.pop(0))
        result += waiting
    return result
