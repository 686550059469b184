"""Spoils real sentences as a rewriter might, so that the model learns what a wreck looks like."""

import numpy as np

from fm_gan_tf.data.vocabulary import UNKNOWN
from fm_gan_tf.style_transfer.data.corpus import STYLES, ByStyle
from fm_gan_tf.style_transfer.edits.edit import Edit, applied, spelled
from fm_gan_tf.style_transfer.edits.editor import LONGEST_SENTENCE
from fm_gan_tf.style_transfer.edits.proposals import Sentence
from fm_gan_tf.style_transfer.edits.search import EditSearch
from fm_gan_tf.style_transfer.edits.tables import Tables, editable_words
from fm_gan_tf.style_transfer.infill import gaps
from fm_gan_tf.style_transfer.infill.gaps import Spans
from fm_gan_tf.style_transfer.settings import STRENGTH

# A word is hidden if its salience is this share of the sentence's greatest, drawn anew each time.
_LEAST_SHARE_OF_SALIENCE = 0.2
_CHANCES_OF_WIDENING = (0.55, 0.3, 0.15)  # By no word, one and two, on each side.
_CHANCE_OF_A_PLAIN_WORD = 0.2  # That one is hidden too, so that a gap need not have a style.

_CANDIDATES = 12
_TRIES_TO_SPLICE = 30


class Spoiler:
    def __init__(self, piles: ByStyle, tables: Tables) -> None:
        self._piles = piles
        self._tables = tables
        self._editable = editable_words(tables.vocabulary)
        self._searches = [EditSearch(tables, style, STRENGTH) for style in STYLES]

    def real(self, style: int, rng: np.random.Generator) -> list[str]:
        pile = self._piles[style]
        return pile[rng.integers(len(pile))][:LONGEST_SENTENCE]

    def spans(self, words: list[str], style: int, rng: np.random.Generator) -> Spans:
        """Around some of the words that give the sentence its style."""
        ids = self._ids(words)
        editable = self._editable[ids]
        salience = gaps.saliences(ids, style, self._tables) * editable
        hidden = salience >= rng.uniform(_LEAST_SHARE_OF_SALIENCE, 1) * salience.max()
        if rng.random() < _CHANCE_OF_A_PLAIN_WORD:
            hidden[rng.integers(len(ids))] = True
        left, right = rng.choice(len(_CHANCES_OF_WIDENING), 2, p=_CHANCES_OF_WIDENING)
        return gaps.spans_of(gaps.widened(hidden, left, right, editable), words, editable)

    def spoilt(self, words: list[str], style: int, rng: np.random.Generator) -> list[str]:
        """It may come back as it was, or whole by chance."""
        chances = {
            self._searched: 0.45,
            self._with_anothers_words: 0.2,
            self._spliced: 0.25,
            self._shortened: 0.1,
        }
        way = list(chances)[rng.choice(len(chances), p=list(chances.values()))]
        return way(words, style, rng)

    def _ids(self, words: list[str]) -> list[int]:
        (ids,) = self._tables.vocabulary.encode([words], UNKNOWN)
        return ids

    def _searched(self, words: list[str], style: int, rng: np.random.Generator) -> list[str]:
        """One of the edit search's worse candidates. They read well, three words at a time."""
        sentence = Sentence.alone(self._ids(words))
        ((_, *found),) = self._searches[1 - style]([sentence], _CANDIDATES)
        if not found:
            return words
        worse = sorted(found, key=lambda each: -each.score)[len(found) // 4 :]
        edits = worse[rng.integers(len(worse))].edits
        return applied(words, spelled(edits, self._tables.vocabulary.tokens))

    def _with_anothers_words(
        self, words: list[str], style: int, rng: np.random.Generator
    ) -> list[str]:
        """A gap is filled from a sentence of the other style, with no regard to its place."""
        other = self.real(1 - style, rng)
        own_gaps = self.spans(words, style, rng)
        other_gaps = self.spans(other, 1 - style, rng)
        if not own_gaps or not other_gaps:
            return words
        start, end = own_gaps[rng.integers(len(own_gaps))]
        return applied(words, [Edit(start, end, tuple(other[slice(*other_gaps[0])]))])

    def _spliced(self, words: list[str], style: int, rng: np.random.Generator) -> list[str]:
        """It goes on as a sentence of the other style does, from a word that both have."""
        for _ in range(_TRIES_TO_SPLICE):
            other = self.real(1 - style, rng)
            shared = [word for word in words[1:-2] if word in other[1:-2]]
            if shared:
                word = shared[rng.integers(len(shared))]
                return words[: words.index(word, 1)] + other[other.index(word, 1) :]
        return words

    def _shortened(self, words: list[str], style: int, rng: np.random.Generator) -> list[str]:
        start = rng.integers(len(words))
        end = start + rng.integers(1, 3)
        return words[:start] + words[end:] if end < len(words) else words
