"""Runs the edit search on lines of any length."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.vocabulary import END, UNKNOWN
from fm_gan_tf.language_modeling.packed_ngrams import framed
from fm_gan_tf.messages import progress
from fm_gan_tf.models.style_language_model import StyleLanguageModel
from fm_gan_tf.style_transfer.data import raw_text
from fm_gan_tf.style_transfer.editing.edits import Edit
from fm_gan_tf.style_transfer.editing.ranking import Found, by_style, evidence, ranked
from fm_gan_tf.style_transfer.editing.search import UNCHECKED, EditSearch, Sentence
from fm_gan_tf.style_transfer.editing.tables import NUMBER, Tables

_LONGEST_SENTENCE = 40  # tokens; a longer one is edited in pieces
_SENTENCES_AT_ONCE = 256
_CANDIDATES = 32


@dataclasses.dataclass(frozen=True, repr=False)
class Editor:
    tables: Tables
    model: StyleLanguageModel | None  # a run that was trained with no search has none
    suggest: Callable[[Rows, int], Rows]  # gives a rewrite in a style, to take edits from

    def __call__(
        self,
        rows: Rows,
        style: int,
        strength: float,
        count: int = 1,
        fixed: Sequence[Sequence[bool]] | None = None,
    ) -> list[list[Found]]:
        """The best `count` rewrites of each row, as edits of its words. `fixed` tokens stay."""
        cut = [raw_text.sentences(row, _LONGEST_SENTENCE) for row in rows]
        pieces = list(itertools.chain(*cut))
        search = EditSearch(self.tables, style, strength, None if self.model else UNCHECKED)
        stays = itertools.chain(*fixed) if fixed else itertools.repeat(False)
        vocabulary, found = self.tables.vocabulary, list[list[Found]]()
        for first in progress(range(0, len(pieces), _SENTENCES_AT_ONCE), "batches"):
            batch = pieces[first : first + _SENTENCES_AT_ONCE]
            read = list(map(self._punctuated, batch))
            encoded = (vocabulary.encode(x, UNKNOWN) for x in (read, self.suggest(read, style)))
            sentences = []
            for piece, ids, suggestion in zip(batch, *encoded, strict=True):
                kept = [next(stays) or unit for unit in _units(piece)]
                sentences.append(Sentence(ids, [*kept, True][: len(ids)], suggestion))
            groups = search(sentences, max(_CANDIDATES, 2 * count))
            if self.model:
                best = ranked(groups, evidence(groups, self.tables, self.model, style), strength)
            else:
                best = (by_style(search.improvements(group), self.tables) for group in groups)
            for (source, *_), good in zip(groups, best, strict=True):
                unchanged = Found((), 0.0, search.has_source_style(source.ids, source.odds))
                found.append(good[:count] or [unchanged])
        each = iter(found)
        return [_joined(row, [next(each) for _ in row], vocabulary.tokens) for row in cut]

    def _punctuated(self, words: list[str]) -> list[str]:
        """If most training sentences have a full stop, this gets one. An emoji is a pause."""
        index, counts = self.tables.vocabulary.index, self.tables.counts
        sentences = counts[:, END].sum() / len(framed([]))
        if "." not in index or counts[:, index["."]].sum() < sentences / 2:
            return words
        if any(map(str.isalnum, words[-1])):
            words = [*words, "."]
        pauses = [*"," * (len(words) - 1), "."]
        return [
            word if word in index or any(map(str.isalnum, word)) else pause
            for word, pause in zip(words, pauses, strict=True)
        ]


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
        confidence = min((each.confidence for each in chosen if each.had_style), default=0.0)
        lines.append(Found(tuple(edits), confidence, any(each.had_style for each in chosen)))
    return lines
