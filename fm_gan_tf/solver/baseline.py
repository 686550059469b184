"""What a reading has to beat.

A search always finds some reading that looks like the language, if the key is free enough. So a
reading is judged by how much it compresses the cipher, once its key has been paid for.
"""

import collections
import math

import numpy as np
from scipy.special import gammaln

from fm_gan_tf.smoothing import dirichlet
from fm_gan_tf.solver.ciphertext import BREAK, Cipher
from fm_gan_tf.solver.language import Language

_ORDER = 3


def cost_without_a_key(cipher: Cipher, language: Language) -> float:
    """The nats that the cipher takes under the best of some models with no language behind them."""
    symbols = cipher.symbols
    size = max(language.size, len(cipher.names))
    cost = min(
        len(symbols) * math.log(size),
        _cost_by_frequency(symbols, size),
        _cost_by_repeats(symbols, size, inertia=1),
        _cost_by_repeats(symbols, size, inertia=size),
    )
    if cipher.spaced:
        word_lengths = np.diff(np.flatnonzero(cipher.ids == BREAK), prepend=-1) - 1
        cost -= language.log_word_lengths.take(word_lengths, mode="clip").sum()
    return float(cost)


def _cost_by_frequency(symbols: np.ndarray, size: int) -> float:
    """Each symbol has its own frequency, with a uniform prior on those."""
    counts = np.bincount(symbols)
    return gammaln(len(symbols) + size) - gammaln(size) - gammaln(counts + 1).sum()


def _cost_by_repeats(symbols: np.ndarray, size: int, inertia: int) -> float:
    """An adaptive trigram model. It learns as it reads, and the faster for less `inertia`."""
    text = tuple(symbols.tolist())
    counts = collections.Counter[tuple[int, ...]]()
    totals = collections.Counter[tuple[int, ...]]()
    cost = 0.0
    for end in range(len(text)):
        chance = 1 / size
        for context_length in range(min(end + 1, _ORDER)):
            ngram = text[end - context_length : end + 1]
            context = ngram[:-1]
            chance = dirichlet(counts[ngram], totals[context], chance, strength=inertia)
            counts[ngram] += 1
            totals[context] += 1
        cost -= math.log(chance)
    return cost
