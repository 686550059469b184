"""No adversary: the transport plan between words' and symbols' neighbours is the key.

A word's feature is the square root of how often each word stands next to it. A symbol's is the
same, once its neighbours are read by the current key. The plan between them is the next key.
"""

import numpy as np

from fm_gan_tf.decipher import word_fmd_blocks
from fm_gan_tf.decipher.data.statistics import Statistics
from fm_gan_tf.decipher.recipes import frequency
from fm_gan_tf.language_modeling.neighbours import neighbour_features
from fm_gan_tf.ot import IPOT
from fm_gan_tf.ot.costs import cosine_cost
from fm_gan_tf.settings import Settings as BaseSettings
from fm_gan_tf.settings import constant


class Settings(BaseSettings):
    # The cost is a cosine distance, and this much of the gap between log frequencies.
    frequency_weight: float = 0.1
    sweeps: int = constant(8)  # The most passes over the phases.

    # The plan.
    ipot_beta: float = 0.05
    ipot_iterations: int = 100
    ipot_inner_iterations: int = constant(1)  # K in Algorithm 1.


def solve(statistics: Statistics, settings: Settings) -> np.ndarray:
    """Scores [period, cipher slot, plain slot] or, where those would not fit, the best slots."""
    ipot = IPOT(
        settings.ipot_beta,
        settings.ipot_iterations,
        settings.ipot_inner_iterations,
        tolerance=None,
    )
    if word_fmd_blocks.needs_blocks(statistics):
        return word_fmd_blocks.solve(statistics, ipot, settings.frequency_weight, settings.sweeps)

    # The last row of each matrix is the sentence's edge, which is a neighbour but not a word.
    pairs = statistics.plain_pairs().toarray()
    words = neighbour_features(pairs.T[:-1], pairs[:-1])
    gaps = statistics.frequency_gaps()
    key = frequency.solve(statistics, frequency.Settings())
    for _ in range(settings.sweeps):
        readings = key.argmax(axis=-1)
        for phase in range(statistics.period):
            before, after = statistics.read_neighbours(key, phase)
            symbols = neighbour_features(before[:-1], after[:-1])
            cost = cosine_cost(symbols, words) + settings.frequency_weight * gaps[phase]
            key[phase] = statistics.size * ipot(cost).numpy()  # Each row then sums to 1.
        if np.array_equal(readings, key.argmax(axis=-1)):
            break
    return key
