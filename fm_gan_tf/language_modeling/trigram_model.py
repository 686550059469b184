"""How fluent text is: a trigram model with interpolated Kneser-Ney smoothing."""

import dataclasses
from typing import Self

import numpy as np

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.language_modeling.packed_ngrams import BITS, Trigrams, pack
from fm_gan_tf.smoothing import NgramTable, unigram

_DISCOUNT = 0.85
_BASE = 2**BITS


@dataclasses.dataclass(frozen=True)
class TrigramModel:
    """The arrays that a run stores. All but `words` are one `NgramTable` of pairs and triples."""

    words: np.ndarray  # the probability of each, with no context
    ngrams: np.ndarray
    own: np.ndarray
    contexts: np.ndarray
    left: np.ndarray  # what each context leaves to the shorter one

    @classmethod
    def fit(cls, windows: Sentences, symbols: int) -> Self:
        text = Trigrams.of(windows)
        triples = NgramTable.count(pack(text.first, text.second, text.word), _BASE, _DISCOUNT)
        # A shorter n-gram counts once for each different word that it follows.
        pairs = NgramTable.count(triples.ngrams % _BASE**2, _BASE, _DISCOUNT)
        words = unigram(np.bincount(pairs.ngrams % _BASE, minlength=symbols))
        # Every pair's code is below every triple's, so the joined tables are still sorted.
        return cls(
            words,
            ngrams=np.concatenate([pairs.ngrams, triples.ngrams]),
            own=np.concatenate([pairs.own[:-1], triples.own], dtype=np.float32),
            contexts=np.concatenate([pairs.contexts, triples.contexts]),
            left=np.concatenate([pairs.backoff[:-1], triples.backoff], dtype=np.float32),
        )

    def __call__(self, text: Trigrams) -> np.ndarray:
        """Each row's log probability."""
        return text.sums(self.logs(text))

    def logs(self, text: Trigrams) -> np.ndarray:
        """Each word's log probability."""
        return self.log_chances(text.first, text.second, text.word)

    def log_chances(self, first: np.ndarray, second: np.ndarray, word: np.ndarray) -> np.ndarray:
        """log P(word | first, second), for arrays of one shape."""
        table = NgramTable(_BASE, self.ngrams, self.own, self.contexts, self.left)
        chances = self.words[word]
        for context in (pack(second), pack(first, second)):
            chances = table.chances(context, word, lower=chances)
        return np.log(chances)
