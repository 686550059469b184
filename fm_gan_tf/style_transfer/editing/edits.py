"""An edit, and how edits turn one sentence into another."""

import difflib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple


class Edit(NamedTuple):
    """The tokens from `start` up to `end` give way to `words`. Either side may be empty."""

    start: int
    end: int
    words: tuple[Any, ...]


def trimmed(row: Sequence[Any], start: int, end: int, words: tuple[Any, ...]) -> Edit:
    """Without the words at either end that it would leave as they are."""
    while words and start < end and words[0] == row[start]:
        start, words = start + 1, words[1:]
    while words and start < end and words[-1] == row[end - 1]:
        end, words = end - 1, words[:-1]
    return Edit(start, end, words)


def applied(row: Sequence[Any], edits: Iterable[Edit]) -> list[Any]:
    result = list(row)
    for start, end, words in sorted(edits, reverse=True):
        result[start:end] = words
    return result


def between(source: Sequence[Any], rewrite: Sequence[Any]) -> list[Edit]:
    changes = difflib.SequenceMatcher(None, source, rewrite, False).get_opcodes()
    return [Edit(a, b, tuple(rewrite[c:d])) for kind, a, b, c, d in changes if kind != "equal"]
