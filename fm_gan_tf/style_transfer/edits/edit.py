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
    """The edit without the words at either end that it would leave as they are."""
    while words and start < end and words[0] == row[start]:
        start += 1
        words = words[1:]
    while words and start < end and words[-1] == row[end - 1]:
        end -= 1
        words = words[:-1]
    return Edit(start, end, words)


def applied(row: Sequence[Any], edits: Iterable[Edit]) -> list[Any]:
    result = list(row)
    for start, end, words in sorted(edits, reverse=True):
        result[start:end] = words
    return result


def spelled(edits: Iterable[Edit], words: Sequence[str]) -> tuple[Edit, ...]:
    """Edits of ids, as edits of the `words` that those stand for."""
    return tuple(Edit(start, end, tuple(words[i] for i in ids)) for start, end, ids in edits)


def between(source: Sequence[Any], rewrite: Sequence[Any]) -> list[Edit]:
    matcher = difflib.SequenceMatcher(None, source, rewrite, autojunk=False)
    edits = []
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if kind != "equal":
            edits.append(Edit(start, end, tuple(rewrite[new_start:new_end])))
    return edits
