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


def cost_without_a_key(cipher: Cipher, language: Language) -> float:
    """The nats that the cipher takes with no language behind it, under the best of three models:
    equally likely symbols, symbols with their own frequencies, and a text that repeats itself."""
    symbols, size = cipher.symbols, max(language.size, len(cipher.names))
    counts = np.bincount(symbols)
    by_frequency = gammaln(len(symbols) + size) - gammaln(size) - gammaln(counts + 1).sum()
    by_repeats = (_cost_of_repeats(symbols, size, inertia) for inertia in (1, size))
    cost = min(len(symbols) * math.log(size), by_frequency, *by_repeats)
    if cipher.spaced:
        lengths = np.diff(np.flatnonzero(cipher.ids == BREAK), prepend=-1) - 1
        cost -= language.log_word_lengths.take(lengths, mode="clip").sum()
    return float(cost)


def _cost_of_repeats(symbols: np.ndarray, size: int, inertia: int) -> float:
    """An adaptive trigram model. It learns as it reads, and the faster for less `inertia`."""
    text, cost = tuple(symbols.tolist()), 0.0
    grams, contexts = (collections.Counter[tuple[int, ...]]() for _ in range(2))
    for end in range(len(text)):
        chance = 1 / size
        for start in range(end, max(end - 3, -1), -1):
            gram, context = text[start : end + 1], text[start:end]
            chance = dirichlet(grams[gram], contexts[context], chance, strength=inertia)
            grams[gram] += 1
            contexts[context] += 1
        cost -= math.log(chance)
    return cost
