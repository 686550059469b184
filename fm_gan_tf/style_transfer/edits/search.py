"""Finds edits that may give a sentence another style. It sees only a few words around each."""

import heapq
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.language_modeling.packed_ngrams import Phrase, Trigrams, framed
from fm_gan_tf.style_transfer.edits.edit import Edit, applied
from fm_gan_tf.style_transfer.edits.leanings import Leanings
from fm_gan_tf.style_transfer.edits.proposals import Proposer, Sentence
from fm_gan_tf.style_transfer.edits.tables import Tables
from fm_gan_tf.style_transfer.edits.weights import Weights

_MOST_EDITS = 5
_HOPELESS = 6.0  # An edit that loses this many nats by itself is dropped.
CONTEXT = 2  # The words on either side of an edit that trigrams can see.
_SPANS_IN_A_BEAM = 3  # The edits of one span take at most a third of it.


class Candidate(NamedTuple):
    edits: tuple[Edit, ...]
    ids: list[int]
    odds: float  # The log odds of the target style, by the style model.
    merit: float
    score: float  # By which the search chose it: its merit, and its style.
    remnant: float  # How far the word that leans most to the source's style does so.
    marker: float  # How far the word that leans most to the target style does so.
    turns_a_contrast: bool  # Whether its source had both styles, in different places.


class _Scored(NamedTuple):
    edits: tuple[Edit, ...]
    odds: float  # What they add to the log odds of the target style.
    merit: float  # All else: their fluency, how little they change, and who proposed them.

    def followed_by(self, other: "_Scored") -> "_Scored":
        return _Scored(self.edits + other.edits, self.odds + other.odds, self.merit + other.merit)


class EditSearch:
    """Scores each possible edit in its context, then combines the best by beam search."""

    def __init__(
        self, tables: Tables, style: int, strength: float, weights: Weights | None = None
    ) -> None:
        self._tables = tables
        self._style = style
        self._strength = strength
        self._weights = weights or Weights()
        self._style_weight = self._weights.style * (2 * strength) ** 2
        self._scale = tables.style.scale_toward(style)
        self.leanings = Leanings(tables, style, strength, self._weights)
        self._propose = Proposer(tables, style, self.leanings, self._weights)

    def __call__(self, sentences: Sequence[Sentence], width: int) -> list[list[Candidate]]:
        """Each sentence as it is, and then at most `width` rewrites."""
        all_odds = self._odds([sentence.ids for sentence in sentences])
        proposals = []
        for sentence, odds in zip(sentences, all_odds, strict=True):
            if self._strength and self.leanings.has_source_style(sentence.ids, odds):
                proposals.append(self._propose(sentence))
            else:
                proposals.append({})
        beams = []
        for singles, odds in zip(self._in_context(sentences, proposals), all_odds, strict=True):
            beams.append(self._combine(singles, odds, width))
        return self._candidates(sentences, beams)

    def _odds(self, rows: list[list[int]]) -> list[float]:
        """Each sentence's log odds of the target style."""
        text = Trigrams.of(Sentences.of(map(framed, rows)))
        return (self._scale * self._tables.style(text)).tolist()

    def _in_context(
        self, sentences: Sequence[Sentence], proposals: list[dict[Edit, float]]
    ) -> list[list[_Scored]]:
        """Measures each edit by a window of the words around it, before and after."""
        windows: list[list[int]] = []
        before = []
        after = []
        for sentence, edits in zip(sentences, proposals, strict=True):
            frame = framed(sentence.ids)
            window_of_span: dict[tuple[int, int], int] = {}
            for start, end, words in edits:
                left = frame[start : start + CONTEXT]
                right = frame[end + CONTEXT : end + 2 * CONTEXT]
                if (start, end) not in window_of_span:
                    window_of_span[start, end] = len(windows)
                    windows.append([*left, *sentence.ids[start:end], *right])
                before.append(window_of_span[start, end])
                after.append(len(windows))
                windows.append([*left, *words, *right])

        text = Trigrams.of(Sentences.of(windows))
        odds = self._tables.style(text)
        logs = self._tables.fluency[self._style](text)
        style_gains = self._scale * (odds[after] - odds[before])
        fluency_gains = self._weights.fluency * (logs[after] - logs[before])
        gains = zip(style_gains.tolist(), fluency_gains.tolist(), strict=True)
        scored = []
        for edits in proposals:
            singles = []
            for edit, merit in edits.items():
                style_gain, fluency_gain = next(gains)
                singles.append(_Scored((edit,), style_gain, merit + fluency_gain))
            scored.append(singles)
        return scored

    def _score(self, odds: float, merit: float) -> float:
        shortfall = self._weights.margin - odds
        softplus = max(shortfall, 0) + math.log1p(math.exp(-abs(shortfall)))
        return merit - self._style_weight * softplus

    def _combine(self, singles: list[_Scored], odds: float, width: int) -> list[_Scored]:
        """From left to right. Edits never touch, since one would change the other's context."""

        def score(each: _Scored) -> float:
            return self._score(odds + each.odds, each.merit)

        unedited = _Scored((), 0.0, 0.0)
        least = score(unedited) - _HOPELESS
        helpful = sorted(each for each in singles if each.odds > 0 and score(each) > least)
        beam: list[_Scored] = []
        for (start, _), of_span in itertools.groupby(helpful, lambda each: each.edits[0][:2]):
            here = heapq.nlargest(width // _SPANS_IN_A_BEAM, of_span, score)
            longer = []
            for earlier in beam:
                if earlier.edits[-1].end < start and len(earlier.edits) < _MOST_EDITS:
                    longer += [earlier.followed_by(each) for each in here]
            beam = sorted(beam + here + longer, key=score, reverse=True)[:width]
        return [unedited, *beam]

    def _candidates(
        self, sentences: Sequence[Sentence], beams: list[list[_Scored]]
    ) -> list[list[Candidate]]:
        rewrites = []
        for sentence, beam in zip(sentences, beams, strict=True):
            rewrites.append([applied(sentence.ids, each.edits) for each in beam])
        all_odds = iter(self._odds(list(itertools.chain(*rewrites))))
        groups = []
        for sentence, beam, rows in zip(sentences, beams, rewrites, strict=True):
            repeats = stutters(sentence.ids)
            distinct: dict[Phrase, Candidate] = {}
            for each, row in zip(beam, rows, strict=True):
                odds = next(all_odds)
                if row and tuple(row) not in distinct and stutters(row) <= repeats:
                    distinct[tuple(row)] = self._candidate(sentence, each, row, odds)
            groups.append(list(distinct.values()))
        return groups

    def _candidate(
        self, source: Sentence, scored: _Scored, ids: list[int], odds: float
    ) -> Candidate:
        leanings = [self.leanings.of_word[word] for word in ids]
        return Candidate(
            edits=scored.edits,
            ids=ids,
            odds=odds,
            merit=scored.merit,
            score=self._score(odds, scored.merit),
            remnant=-min(leanings),
            marker=max(leanings),
            turns_a_contrast=self.leanings.has_target_style_apart_from(source.ids, scored.edits),
        )


def stutters(row: Sequence[object]) -> int:
    """How often it stutters, as in `very very` and `good and good`."""
    count = 0
    for distance in (1, 2):
        count += sum(word == later for word, later in zip(row, row[distance:], strict=False))
    return count
