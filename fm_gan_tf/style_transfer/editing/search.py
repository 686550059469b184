"""Finds edits that may give a sentence another style. It sees only a few words around each."""

import dataclasses
import heapq
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.vocabulary import END
from fm_gan_tf.language_modeling.packed_ngrams import Phrase, Trigrams, framed
from fm_gan_tf.style_transfer.editing.edits import Edit, applied, between, trimmed
from fm_gan_tf.style_transfer.editing.tables import Tables, editable_words

_LONGEST_SPAN, _MOST_EDITS = 3, 5
_MOST_PLAIN = 1  # words that may go with a marker
_HOPELESS = 6.0  # nats; an edit that loses this much by itself is dropped
# A word's leaning is what it adds to the log odds of a style: mostly by the style model, and
# for this share by its counts in the two piles.
_COUNTS_SHARE = 0.3
_LEAST_REMOVED, _WEAK_MARKER, _CLEAR_MARKER, _FULL_MARKER = 0.25, 0.5, 2.25, 3.5  # leanings
_EVIDENCE = 1.8  # that a sentence needs, to count as having a style


@dataclasses.dataclass(frozen=True)
class Weights:
    """The terms of a rewrite's score. They were tuned on Yelp's dev text."""

    style: float = 0.9  # times the log probability of the target style, ...
    margin: float = 3.0  # ... once its log odds are lowered by this
    fluency: float = 0.8  # times the log probability under that style's trigram model
    # For each edit, and more for one that only adds or only removes.
    edit: float = -3.2
    insertion: float = -4.0
    deletion: float = -0.5
    # For each word removed or added. Rarity is minus its log frequency. Plainness is 0 for a
    # full marker of the style that goes or comes, else up to 1. Content is their product.
    removed_word: float = -0.5
    removed_rarity: float = -0.2
    removed_plain: float = -0.5
    removed_content: float = -1.0
    removed_style: float = 3.0
    added_word: float = -0.5
    added_rarity: float = 0.2
    added_content: float = -0.7
    added_style: float = 2.5
    # For being offered by the transport plan, by the gap's neighbours, or by the network.
    partner: float = 0.6
    filler: float = 0.1
    network: float = 1.0
    faint_share: float = 0.9  # at strength 0, of the sentence's strongest leaning; 0 at strength 1


# With no language model to reject its bolder edits, the search makes fewer of them.
UNCHECKED = Weights(style=1.3, fluency=0.45, insertion=-2.5, removed_content=-0.5, faint_share=1.2)


class Sentence(NamedTuple):
    ids: list[int]
    fixed: list[bool]  # which tokens must stay
    suggestion: list[int]  # the network's rewrite


class Candidate(NamedTuple):
    edits: tuple[Edit, ...]
    ids: list[int]
    odds: float  # of the target style, by the style model
    merit: float
    remnant: float  # the leaning of the word that leans most to the source's style
    marker: float  # and of the one that leans most to the target


class _Scored(NamedTuple):
    edits: tuple[Edit, ...]
    odds: float  # what they add to the log odds of the target style
    merit: float  # all else: their fluency, how little they change, and who proposed them


class EditSearch:
    """Scores each possible edit in its context, then combines the best by beam search."""

    def __init__(
        self, tables: Tables, style: int, strength: float, weights: Weights | None = None
    ) -> None:
        self._tables, self._style = tables, style
        self._scale = tables.style.boost * (2 * style - 1)
        self._weights = w = weights or Weights()
        self._style_weight, self._strength = w.style * (2 * strength) ** 2, strength
        self._editable = editable_words(tables.vocabulary).tolist()
        shares = (tables.counts + 1) / tables.counts.sum(1, keepdims=True)
        rarity = -np.log(shares.mean(0))
        by_model = self._scale * tables.style.word_weights(len(rarity))
        by_counts = np.log(shares[style] / shares[1 - style])
        leaning = by_model + _COUNTS_SHARE * (by_counts - by_model)
        towards = np.clip(leaning / _FULL_MARKER, -1, 1)
        self._removable = ((leaning < -_LEAST_REMOVED) & self._editable).tolist()
        self._leaning = leaning.tolist()
        plain = np.minimum(1 + towards, 1)
        self._removing = (
            w.removed_word
            + rarity * w.removed_rarity
            + plain * (w.removed_plain + rarity * w.removed_content)
            - w.removed_style * towards * np.abs(towards) * min(2 * strength, 1)
        ).tolist()
        self._adding = (
            w.added_word
            + rarity * (w.added_rarity + w.added_content * np.minimum(1 - towards, 1))
            + w.added_style * towards
        ).tolist()

    def __call__(self, sentences: Sequence[Sentence], width: int) -> list[list[Candidate]]:
        """Each sentence as it is, and then at most `width` rewrites."""
        odds = self._odds([sentence.ids for sentence in sentences])
        proposals = [
            self._proposals(sentence)
            if self._strength and self.has_source_style(sentence.ids, x)
            else {}
            for sentence, x in zip(sentences, odds, strict=True)
        ]
        singles = self._in_context(sentences, proposals)
        beams = [self._combine(*each, width) for each in zip(singles, odds, strict=True)]
        return list(self._candidates(sentences, beams))

    def improvements(self, group: list[Candidate]) -> list[Candidate]:
        """Those that score above the first, which is their source. The best comes first."""
        best = sorted(group, key=lambda each: -self._value(each.odds, each.merit))
        return best[: best.index(group[0])]

    def _odds(self, rows: list[list[int]]) -> list[float]:
        """Each sentence's log odds of the target style."""
        text = Trigrams.of(Sentences.of(map(framed, rows)))
        return (self._scale * self._tables.style(text)).tolist()

    def has_source_style(self, ids: list[int], odds: float) -> bool:
        """Dull words add up to high odds by chance, so the strongest word counts for more."""
        strongest = -min(self._leaning[word] for word in ids)
        enough = strongest - odds / 4 > _EVIDENCE * (1.5 - max(self._strength, 0.5))
        return enough and strongest > _WEAK_MARKER and odds < self._weights.margin

    def _marks(self, ids: list[int]) -> list[bool]:
        """Beside a strong marker, a faint one is more likely content than style."""
        strongest = min(self._leaning[word] for word in ids)
        bar = max(self._weights.faint_share * (1 - self._strength) * strongest, -_CLEAR_MARKER)
        return [self._leaning[word] < min(bar, -_WEAK_MARKER) for word in ids]

    def _offers(
        self, sentence: Sentence, marks: list[bool]
    ) -> Iterator[tuple[int, int, Phrase, float]]:
        """Spans, what may replace each, and the merit of being offered."""
        ids, w, frame = sentence.ids, self._weights, [END, *sentence.ids, END]
        partners, fillers = self._tables.partners[self._style], self._tables.fillers[self._style]
        for start in range(len(ids) + self._editable[ids[-1]]):  # nothing follows a last mark
            for end in range(start, min(start + _LONGEST_SPAN, len(ids)) + 1):
                span = tuple(ids[start:end])
                if span and not any(marks[start:end]):
                    continue
                for words, chance in partners[span].items() if span else ():
                    yield start, end, words, w.partner * math.log1p(chance / 0.005)
                left, right = frame[start], frame[end + 1]
                if self._editable[left] or self._editable[right]:  # or two marks would meet
                    yield start, end, (), 0.0
                for words, chance in fillers[left, right].items():
                    yield start, end, words, w.filler * math.log1p(chance / 0.02)
                for words in (*fillers[left, 0], *fillers[0, right]) if span else ():
                    yield start, end, words, 0.0
        for start, end, words in between(ids, sentence.suggestion):
            if (start == end < len(ids)) or any(marks[start:end]):
                yield start, end, words, w.network

    def _proposals(self, sentence: Sentence) -> dict[Edit, float]:
        """The edits that are allowed, and their merits."""
        ids, w, merits = sentence.ids, self._weights, dict[Edit, float]()
        stays = [
            x or not self._removable[word] for word, x in zip(ids, sentence.fixed, strict=True)
        ]
        marks = self._marks(ids)
        for start, end, words, merit in self._offers(sentence, marks):
            edit = start, end, words = trimmed(ids, start, end, words)
            if edit in merits:
                merits[edit] += merit
            elif (
                (words or start < end)
                and not any(stays[start:end])
                and marks[start:end].count(False) <= _MOST_PLAIN
                and all(map(self._editable.__getitem__, words))
            ):
                merit += w.edit + w.insertion * (start == end) + w.deletion * (not words)
                merit += sum(map(self._removing.__getitem__, ids[start:end]))
                merits[edit] = merit + sum(map(self._adding.__getitem__, words))
        return merits

    def _in_context(
        self, sentences: Sequence[Sentence], proposals: list[dict[Edit, float]]
    ) -> list[list[_Scored]]:
        """Trigrams see two words, so an edit is measured with only those on either side."""
        windows: list[list[int]] = []
        places = []
        for sentence, edits in zip(sentences, proposals, strict=True):
            frame, unedited = framed(sentence.ids), dict[tuple[int, int], int]()
            for start, end, words in edits:
                if (start, end) not in unedited:
                    unedited[start, end] = len(windows)
                    windows.append(frame[start : end + 4])
                places.append((unedited[start, end], len(windows)))
                windows.append([*frame[start : start + 2], *words, *frame[end + 2 : end + 4]])
        text, w = Trigrams.of(Sentences.of(windows)), self._weights
        before, after = np.reshape(np.array(places, int), (-1, 2)).T
        odds, logs = self._tables.style(text), self._tables.fluency[self._style](text)
        fluency = w.fluency * (logs[after] - logs[before])
        gains = self._scale * (odds[after] - odds[before])
        changes = zip(gains.tolist(), fluency.tolist(), strict=True)
        return [
            [
                _Scored((edit,), gain, merit + fluent)
                for (edit, merit), (gain, fluent) in zip(edits.items(), changes, strict=False)
            ]
            for edits in proposals
        ]

    def _value(self, odds: float, merit: float) -> float:
        short = self._weights.margin - odds
        return merit - self._style_weight * (max(short, 0) + math.log1p(math.exp(-abs(short))))

    def _combine(self, singles: list[_Scored], odds: float, width: int) -> list[_Scored]:
        """From left to right. Edits never touch, since one would change the other's context."""

        def value(each: _Scored) -> float:
            return self._value(odds + each.odds, each.merit)

        unedited = _Scored((), 0.0, 0.0)
        least, beam = value(unedited) - _HOPELESS, list[_Scored]()
        helpful = sorted(each for each in singles if each.odds > 0 and value(each) > least)
        for (start, _), group in itertools.groupby(helpful, lambda each: each.edits[0][:2]):
            here = heapq.nlargest(width // 3, group, value)
            longer = [
                _Scored(a.edits + b.edits, a.odds + b.odds, a.merit + b.merit)
                for a in beam
                if a.edits[-1].end < start and len(a.edits) < _MOST_EDITS
                for b in here
            ]
            beam = sorted(beam + here + longer, key=value, reverse=True)[:width]
        return [unedited, *beam]

    def _candidates(
        self, sentences: Sequence[Sentence], beams: list[list[_Scored]]
    ) -> Iterator[list[Candidate]]:
        rewrites = [
            [applied(sentence.ids, each.edits) for each in beam]
            for sentence, beam in zip(sentences, beams, strict=True)
        ]
        all_odds = iter(self._odds(list(itertools.chain(*rewrites))))
        for sentence, beam, rows in zip(sentences, beams, rewrites, strict=True):
            distinct: dict[Phrase, Candidate] = {}
            for each, row, odds in zip(beam, rows, all_odds, strict=False):
                if row and tuple(row) not in distinct and not _stutters(row, sentence.ids):
                    leanings = [self._leaning[word] for word in row]
                    extremes = (-min(leanings), max(leanings))
                    distinct[tuple(row)] = Candidate(each.edits, row, odds, each.merit, *extremes)
            yield list(distinct.values())


def _stutters(rewrite: list[int], source: list[int]) -> bool:
    """Whether it repeats words (`very very`, `good and good`) more than its source does."""

    def repeats(row: list[int]) -> int:
        return sum(a == b for gap in (1, 2) for a, b in zip(row, row[gap:], strict=False))

    return repeats(rewrite) > repeats(source)
