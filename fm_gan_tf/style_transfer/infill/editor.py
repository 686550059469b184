"""Finds a sentence's rewrites with the pretrained model, and chooses among them."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fm_gan_tf.data.rows import Rows
from fm_gan_tf.style_transfer.data.raw_text import is_word
from fm_gan_tf.style_transfer.edits.edit import applied, spelled
from fm_gan_tf.style_transfer.edits.editor import CANDIDATES, LineEditor
from fm_gan_tf.style_transfer.edits.leanings import Leanings
from fm_gan_tf.style_transfer.edits.proposals import Sentence
from fm_gan_tf.style_transfer.edits.ranking import CHANCE_OF_A_CONTRAST, Found, bar_at
from fm_gan_tf.style_transfer.edits.search import EditSearch, stutters
from fm_gan_tf.style_transfer.edits.tables import Tables
from fm_gan_tf.style_transfer.infill.confidence import Confidence, gather_evidence
from fm_gan_tf.style_transfer.infill.pieces import Pieces
from fm_gan_tf.style_transfer.infill.proposals import Edits
from fm_gan_tf.style_transfer.infill.reading import Reader

_FROM_THE_SEARCH = 8
_MOST_TOKENS = 100  # A longer sentence would leave its rewrites no room in the model's rows.
# A rewrite may move this many words' worth, or this share of a longer sentence.
_MOST_MOVED = 3.0
_MOST_MOVED_SHARE = 0.3
_MOST_NATS_LOST = 8.0  # A rewrite that is so much less likely than its source is mostly senseless.

# The weights by which a sentence's rewrites are ordered. They were chosen on Yelp's dev text.
_PER_LOG_CONFIDENCE = 4.0
_PER_WORD_MOVED = -1.25
_PER_NAT_OF_A_TOKEN = -5.0  # Only a loss counts, or every sentence would become a stock phrase.
_PER_NAT_OF_THE_SENTENCE = -0.2
_MOST_NATS_GAINED = 3.0
_SETTLED = -2.5  # No gap is filled for a sentence that has so good a rewrite already.


class _Proposal(NamedTuple):
    number: int  # Of its sentence.
    edits: Edits
    words: list[str]
    moved: float = 0.0
    confidence: float = 0.0
    preference: float = 0.0


@dataclasses.dataclass(frozen=True, repr=False)
class InfillEditor(LineEditor):
    tables: Tables
    pieces: Pieces
    propose: Callable[[Rows, list[Sentence], int], list[list[Edits]]]
    reader: Reader
    mover: Callable[[Rows, Rows], np.ndarray]
    confidence: Confidence

    def bar(self, strength: float) -> float:
        return bar_at(strength, self.confidence.bars)

    def rewrite(
        self, rows: Rows, sentences: list[Sentence], style: int, strength: float, count: int
    ) -> list[list[Found]]:
        search = EditSearch(self.tables, style, strength)
        groups = search(sentences, max(CANDIDATES, 2 * count))
        had_style = [search.leanings.has_source_style(x.ids, x.odds) for x, *_ in groups]
        wanted = []
        for number, row in enumerate(rows):
            if strength and had_style[number] and len(self.pieces.of_sentence(row)) <= _MOST_TOKENS:
                wanted.append(number)
        choice = _Choice(self, rows, sentences, style, search.leanings, self.bar(strength))

        # The edit search's candidates cost next to nothing, so they are tried first.
        searched = {}
        for number in wanted:
            best = sorted(groups[number][1:], key=lambda each: -each.score)
            searched[number] = [each.edits for each in best[: max(_FROM_THE_SEARCH, 2 * count)]]
        choice.consider(searched)

        unsettled = [number for number in wanted if not choice.is_settled(number)]
        filled = self.propose(
            [rows[n] for n in unsettled], [sentences[n] for n in unsettled], style
        )
        choice.consider(dict(zip(unsettled, filled, strict=True)))

        found = []
        for number, has_style in enumerate(had_style):
            found.append(choice.best(number, count) or [Found((), 0.0, has_style)])
        return found


class _Choice:
    """The good rewrites of some sentences, so far. Each test is dearer than the one before it, and
    is given only what passed that."""

    def __init__(
        self,
        editor: InfillEditor,
        rows: Rows,
        sentences: list[Sentence],
        style: int,
        leanings: Leanings,
        bar: float,
    ) -> None:
        self._editor = editor
        self._rows = rows
        self._sentences = sentences
        self._style = style
        self._leanings = leanings
        self._bar = bar
        self._seen = [{tuple(row)} for row in rows]
        self._good: list[list[_Proposal]] = [[] for _ in rows]

    def consider(self, edits_of: dict[int, list[Edits]]) -> None:
        proposals = self._new(edits_of)
        for test in (self._keeping_enough, self._confident, self._fluent):
            if proposals:
                proposals = test(proposals)
        for proposal in proposals:
            self._good[proposal.number].append(proposal)

    def is_settled(self, number: int) -> bool:
        return any(each.preference > _SETTLED for each in self._good[number])

    def best(self, number: int, count: int) -> list[Found]:
        in_order = sorted(self._good[number], key=lambda each: -each.preference)
        return [Found(each.edits, each.confidence) for each in in_order[:count]]

    def _new(self, edits_of: dict[int, list[Edits]]) -> list[_Proposal]:
        proposals = []
        for number, ways in edits_of.items():
            row = self._rows[number]
            for edits in ways:
                words = applied(row, spelled(edits, self._editor.tables.vocabulary.tokens))
                is_new = tuple(words) not in self._seen[number]
                if is_new and any(map(is_word, words)) and stutters(words) <= stutters(row):
                    self._seen[number].add(tuple(words))
                    proposals.append(_Proposal(number, edits, words))
        return proposals

    def _keeping_enough(self, proposals: list[_Proposal]) -> list[_Proposal]:
        sources = [self._rows[each.number] for each in proposals]
        costs = self._editor.mover(sources, [each.words for each in proposals])
        kept = []
        for proposal, source, moved in zip(proposals, sources, costs, strict=True):
            if moved <= max(_MOST_MOVED, _MOST_MOVED_SHARE * len(source)):
                kept.append(proposal._replace(moved=moved))
        return kept

    def _confident(self, proposals: list[_Proposal]) -> list[_Proposal]:
        editor = self._editor
        rewrites = [each.words for each in proposals]
        evidence = gather_evidence(rewrites, self._style, editor.tables, editor.reader)
        moved = [each.moved for each in proposals]
        chances = editor.confidence(evidence, moved, list(map(len, rewrites)))
        kept = []
        for proposal, chance in zip(proposals, chances.tolist(), strict=True):
            ids = self._sentences[proposal.number].ids
            if self._leanings.has_target_style_apart_from(ids, proposal.edits):
                chance *= CHANCE_OF_A_CONTRAST
            if chance > self._bar:
                kept.append(proposal._replace(confidence=chance))
        return kept

    def _fluent(self, proposals: list[_Proposal]) -> list[_Proposal]:
        """Each with its preference."""
        sources = [self._rows[each.number] for each in proposals]
        logs = self._editor.reader.logs(sources + [each.words for each in proposals])
        scored = []
        for proposal, before, after in zip(proposals, logs, logs[len(sources) :], strict=False):
            nats_lost = before.sum() - after.sum()
            if nats_lost > _MOST_NATS_LOST:
                continue
            preference = (
                _PER_LOG_CONFIDENCE * np.log(proposal.confidence)
                + _PER_WORD_MOVED * proposal.moved
                + _PER_NAT_OF_A_TOKEN * max(before.mean() - after.mean(), 0)
                + _PER_NAT_OF_THE_SENTENCE * max(nats_lost, -_MOST_NATS_GAINED)
            )
            scored.append(proposal._replace(preference=preference))
        return scored
