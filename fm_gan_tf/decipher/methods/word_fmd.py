"""Deciphering without an adversary: the transport plan between word features is the key."""

import numpy as np
import scipy.linalg
import scipy.sparse

from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.data.statistics import Statistics
from fm_gan_tf.decipher.methods import frequency, word_fmd_blocks
from fm_gan_tf.decipher.settings import WordFmdSettings, needs_blocks
from fm_gan_tf.ot import IPOT
from fm_gan_tf.ot.costs import cosine_cost


def _features(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """A word's feature is the square root of its neighbours' counts."""
    return np.sqrt(np.hstack([left[:-1], right[:-1]]), dtype=np.float32)


def solve(statistics: Statistics, settings: WordFmdSettings) -> np.ndarray:
    """Reads a symbol's neighbours through the current key, and transports to get the next."""
    period, size = statistics.period, statistics.size
    if needs_blocks(period, size):
        return word_fmd_blocks.solve(statistics, settings)
    plain = sum(statistics.pairs[Side.PLAIN], scipy.sparse.csr_array((size + 1,) * 2)).toarray()
    plain_features = _features(plain.T, plain)
    pairs, gaps = statistics.pairs[Side.CIPHER], statistics.frequency_gaps()
    ipot = IPOT(*settings.transport.arguments)
    key = frequency.solve(statistics)
    for _ in range(settings.sweeps):
        before = key.argmax(axis=-1)
        for phase in range(period):
            previous, following = (
                scipy.linalg.block_diag(key[p % period], 1) for p in (phase - 1, phase + 1)
            )
            features = _features(pairs[phase - 1].T @ previous, pairs[phase] @ following)
            cost = cosine_cost(features, plain_features) + settings.frequency_weight * gaps[phase]
            key[phase] = size * ipot(cost).numpy()
        if np.array_equal(before, key.argmax(axis=-1)):
            break
    return key
