"""Runs the edit search on lines of any length."""

import itertools
from collections.abc import Callable, Sequence

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.vocabulary import UNKNOWN
from fm_gan_tf.messages import progress
from fm_gan_tf.tasks.style_transfer.data import raw_text
from fm_gan_tf.tasks.style_transfer.editing.edits import Edit
from fm_gan_tf.tasks.style_transfer.editing.search import EditSearch, Found, Sentence
from fm_gan_tf.tasks.style_transfer.editing.tables import NUMBER, Tables

_LONGEST_SENTENCE = 40  # tokens; a longer one is edited in pieces
_SENTENCES_AT_ONCE = 256


def edit_rows(
    rows: Rows,
    tables: Tables,
    suggest: Callable[[Rows], Rows],
    style: int,
    strength: float,
    count: int = 1,
    fixed: Sequence[Sequence[bool]] | None = None,
) -> list[list[Found]]:
    """The best `count` rewrites of each row, as edits of its words.

    `suggest` gives a rewrite of each sentence to take edits from. `fixed` tokens stay.
    """
    cut = [raw_text.sentences(row, _LONGEST_SENTENCE) for row in rows]
    pieces, search = list(itertools.chain(*cut)), EditSearch(tables, style, strength)
    stays = itertools.chain(*fixed) if fixed else itertools.repeat(False)
    found: list[list[Found]] = []
    for first in progress(range(0, len(pieces), _SENTENCES_AT_ONCE), "batches"):
        batch = pieces[first : first + _SENTENCES_AT_ONCE]
        encoded = (tables.vocabulary.encode(each, UNKNOWN) for each in (batch, suggest(batch)))
        sentences = [
            Sentence(ids, [next(stays) or unit for unit in _units(piece)], suggestion)
            for piece, ids, suggestion in zip(batch, *encoded, strict=True)
        ]
        found += search(sentences, count)
    each = iter(found)
    return [_joined(row, [next(each) for _ in row], tables.vocabulary.tokens) for row in cut]


def _units(row: list[str]) -> list[bool]:
    """Which words follow a number, and so are part of what it says: 45 minutes."""
    return [False, *(bool(NUMBER.search(word)) for word in row[:-1])]


def _joined(pieces: Rows, found: list[list[Found]], words: Sequence[str]) -> list[Found]:
    """A line's nth rewrite has the nth of each sentence, or the best of one that has fewer."""
    offsets = list(itertools.accumulate(map(len, pieces), initial=0))
    lines = []
    for rank in range(max(map(len, found), default=1)):
        chosen = [each[rank if rank < len(each) else 0] for each in found]
        edits = (
            Edit(offset + start, offset + end, tuple(words[i] for i in ids))
            for offset, each in zip(offsets, chosen, strict=False)
            for start, end, ids in each.edits
        )
        # One failed sentence fails the line, but one that never had the source's style does not.
        styled = [each for each in chosen if each.had_style] or chosen
        confidence = min((each.confidence for each in styled), default=0.5)
        lines.append(Found(tuple(edits), confidence, any(each.had_style for each in chosen)))
    return lines
