"""Rewrites lines of any length by small edits."""

import abc
import dataclasses
import itertools
import math
import re
from collections.abc import Callable, Sequence

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.data.vocabulary import END, UNKNOWN
from fm_gan_tf.language_modeling.packed_ngrams import framed
from fm_gan_tf.messages import progress
from fm_gan_tf.models.style_language_model import StyleLanguageModel
from fm_gan_tf.style_transfer.data import raw_text
from fm_gan_tf.style_transfer.edits.edit import Edit
from fm_gan_tf.style_transfer.edits.evidence import gather_evidence
from fm_gan_tf.style_transfer.edits.proposals import Sentence
from fm_gan_tf.style_transfer.edits.ranking import Found, Ranking, bar_at
from fm_gan_tf.style_transfer.edits.search import EditSearch
from fm_gan_tf.style_transfer.edits.tables import NUMBER, Tables
from fm_gan_tf.style_transfer.edits.weights import Weights

LONGEST_SENTENCE = 40  # In tokens. A longer one is edited in pieces.
SENTENCES_AT_ONCE = 256
CANDIDATES = 32
_EMOJI = re.compile("[\u2600-\u27bf\u2b50\U0001f300-\U0001faff]")

Suggest = Callable[[Rows, int], Rows]  # Gives rewrites in a style, to take edits from.


class LineEditor(abc.ABC):
    """Cuts lines into sentences, and joins the rewrites that a subclass finds for those."""

    tables: Tables

    @abc.abstractmethod
    def rewrite(
        self, rows: Rows, sentences: list[Sentence], style: int, strength: float, count: int
    ) -> list[list[Found]]:
        """Each sentence's best `count` rewrites, as edits of its ids, or one with no edits."""

    @abc.abstractmethod
    def bar(self, strength: float) -> float:
        """The confidence that a line's rewrite needs."""

    def __call__(
        self,
        rows: Rows,
        style: int,
        strength: float,
        count: int = 1,
        fixed: Sequence[Sequence[bool]] | None = None,
        suggest: Suggest = lambda rows, style: rows,
    ) -> list[list[Found]]:
        """The best `count` rewrites of each row, as edits of its words. `fixed` tokens stay."""
        cut = [raw_text.sentences(row, LONGEST_SENTENCE) for row in rows]
        pieces = list(itertools.chain(*cut))
        is_fixed = itertools.chain(*fixed) if fixed else itertools.repeat(False)
        fixed_in_pieces = [list(itertools.islice(is_fixed, len(piece))) for piece in pieces]
        found: list[list[Found]] = []
        for first in progress(range(0, len(pieces), SENTENCES_AT_ONCE), "batches"):
            batch = slice(first, first + SENTENCES_AT_ONCE)
            read = [self._punctuated(piece) for piece in pieces[batch]]
            sentences = self._sentences(read, fixed_in_pieces[batch], style, suggest)
            found += self.rewrite(read, sentences, style, strength, count)

        in_order = iter(found)
        bar = self.bar(strength)
        lines = []
        for number, of_line in enumerate(cut):
            of_pieces = list(itertools.islice(in_order, len(of_line)))
            rewrites = _joined(of_line, of_pieces, self.tables.vocabulary.tokens)
            unchanged = Found((), 0.0, rewrites[0].had_style)
            if self.has_unread_emoji(rows[number], fixed[number] if fixed else ()):
                rewrites = []
            lines.append([each for each in rewrites if each.confidence >= bar] or [unchanged])
        return lines

    def has_unread_emoji(self, row: list[str], fixed: Sequence[bool]) -> bool:
        """An emoji mostly shares its line's style, and so would contradict a rewrite. The search
        cannot tell, if the training text lacks it. A user who fixes one has vouched for it."""
        for word, is_fixed in itertools.zip_longest(row, fixed):
            if not is_fixed and word not in self.tables.vocabulary.index and _EMOJI.search(word):
                return True
        return False

    def _sentences(
        self, rows: Rows, fixed: list[list[bool]], style: int, suggest: Suggest
    ) -> list[Sentence]:
        sources = self.tables.vocabulary.encode(rows, UNKNOWN)
        suggestions = self.tables.vocabulary.encode(suggest(rows, style), UNKNOWN)
        sentences = []
        for row, stays, ids, suggestion in zip(rows, fixed, sources, suggestions, strict=True):
            stays = stays + [True] * (len(row) - len(stays))  # For a full stop that was added.
            stays = [a or b for a, b in zip(stays, _units(row), strict=True)]
            sentences.append(Sentence(ids, stays, suggestion))
        return sentences

    def _punctuated(self, words: list[str]) -> list[str]:
        """If most training sentences have a full stop, this gets one. An emoji is a pause."""
        index = self.tables.vocabulary.index
        counts = self.tables.counts.sum(0)
        sentences = counts[END] / len(framed([]))
        if "." not in index or counts[index["."]] < sentences / 2:
            return words
        if raw_text.is_word(words[-1]):
            words = [*words, "."]
        read = []
        for place, word in enumerate(words, 1):
            if word in index or raw_text.is_word(word):
                read.append(word)
            else:
                read.append("." if place == len(words) else ",")
        return read


@dataclasses.dataclass(frozen=True, repr=False)
class Editor(LineEditor):
    """The edit search, with its candidates judged by the run's own language model."""

    tables: Tables
    model: StyleLanguageModel | None  # None if the ranking asks nothing of it.
    ranking: Ranking

    def rewrite(
        self, rows: Rows, sentences: list[Sentence], style: int, strength: float, count: int
    ) -> list[list[Found]]:
        search = EditSearch(self.tables, style, strength, Weights(**self.ranking.search))
        groups = search(sentences, max(CANDIDATES, 2 * count))
        evidence = gather_evidence(groups, self.tables, self.model, style)
        found = []
        for group, good in zip(groups, self.ranking(groups, evidence, strength), strict=True):
            had_style = search.leanings.has_source_style(group[0].ids, group[0].odds)
            found.append(good[:count] or [Found((), 0.0, had_style)])
        return found

    def bar(self, strength: float) -> float:
        return bar_at(strength, self.ranking.bars)


def _units(row: list[str]) -> list[bool]:
    """Which words follow a number, and so are part of what it says: 45 minutes."""
    return [False, *(bool(NUMBER.search(word)) for word in row[:-1])]


def _joined(pieces: Rows, found: list[list[Found]], words: Sequence[str]) -> list[Found]:
    """A line's nth rewrite has the nth of each sentence, or the best of one that has fewer."""
    lines = []
    for rank in range(max(map(len, found), default=1)):
        edits = []
        confidences = []
        offset = 0
        for piece, rewrites in zip(pieces, found, strict=True):
            chosen = rewrites[rank] if rank < len(rewrites) else rewrites[0]
            for start, end, ids in chosen.edits:
                edits.append(Edit(offset + start, offset + end, tuple(words[i] for i in ids)))
            # Every sentence that had the source's style must be good, for the line to be.
            if chosen.had_style:
                confidences.append(chosen.confidence)
            offset += len(piece)
        confidence = math.prod(confidences) if edits else 0.0
        lines.append(Found(tuple(edits), confidence, had_style=bool(confidences)))
    return lines
