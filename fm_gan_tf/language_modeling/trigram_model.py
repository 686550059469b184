"""How fluent text is: a trigram model with interpolated Kneser-Ney smoothing."""

import dataclasses
from typing import Self

import numpy as np

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.language_modeling.packed_ngrams import BITS, Trigrams, pack, places

_DISCOUNT = 0.85


def _discounted(keys: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each n-gram's own probability; their contexts; what each context leaves to a shorter one."""
    contexts, context_of = np.unique(keys >> BITS, return_inverse=True)
    totals = np.bincount(context_of, counts)
    left = _DISCOUNT * np.bincount(context_of) / totals
    return (counts - _DISCOUNT) / totals[context_of], contexts, left


@dataclasses.dataclass(frozen=True)
class TrigramModel:
    """The last of `own` and of `left` are for keys that the text lacks."""

    words: np.ndarray  # the probability of each, with no context
    ngrams: np.ndarray
    own: np.ndarray
    contexts: np.ndarray
    left: np.ndarray

    @classmethod
    def fit(cls, windows: Sentences, symbols: int) -> Self:
        triples, counts = np.unique(pack(*Trigrams.of(windows)[:3]), return_counts=True)
        # A shorter n-gram counts once for each word that it follows.
        pairs, followed = np.unique(triples % 2 ** (2 * BITS), return_counts=True)
        words = np.bincount(pairs % 2**BITS, minlength=symbols) + 0.5
        orders = _discounted(pairs, followed), _discounted(triples, counts)
        own, contexts, left = map(np.concatenate, zip(*orders, strict=True))
        own, left = np.append(own, 0).astype(np.float32), np.append(left, 1).astype(np.float32)
        return cls(words / words.sum(), np.concatenate([pairs, triples]), own, contexts, left)

    def __call__(self, text: Trigrams) -> np.ndarray:
        """Each row's log probability."""
        return text.sums(self.logs(text))

    def logs(self, text: Trigrams) -> np.ndarray:
        """Each word's."""
        chance = self.words[text.word]
        for context in (text.second, pack(text.first, text.second)):
            chance = chance * self.left[places(self.contexts, context)]
            chance += self.own[places(self.ngrams, pack(context, text.word))]
        return np.log(chance)
