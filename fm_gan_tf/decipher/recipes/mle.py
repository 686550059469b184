"""The one-to-one key that is likeliest under a bigram model of the plaintext.

It is a Frank-Wolfe search. Given its neighbouring phases, the best key for a phase is an assignment
problem. Moving only part of the way there keeps early mistakes from locking in.
"""

import numpy as np
import scipy.optimize

from fm_gan_tf import smoothing
from fm_gan_tf.decipher.data.statistics import FREQUENCY_SHARPNESS, Statistics
from fm_gan_tf.settings import Settings as BaseSettings
from fm_gan_tf.settings import constant

# The share of the way that a sweep moves rises between these, but stops at all of the way.
FIRST_STRIDE = 0.3
LAST_STRIDE = 1.3


class Settings(BaseSettings):
    sweeps: int = constant(30)  # Passes over the phases.


def solve(statistics: Statistics, settings: Settings) -> np.ndarray:
    """Scores [period, cipher slot, plain slot]."""
    model = np.log(smoothing.witten_bell_bigrams(statistics.plain_pairs().toarray()))
    key = np.exp(-FREQUENCY_SHARPNESS * statistics.frequency_gaps())
    key /= key.sum(axis=-1, keepdims=True)
    for stride in np.minimum(np.linspace(FIRST_STRIDE, LAST_STRIDE, settings.sweeps), 1):
        for phase in range(statistics.period):
            before, after = statistics.read_neighbours(key, phase)
            gain = before @ model + after @ model.T
            best = scipy.optimize.linear_sum_assignment(gain[:-1, :-1], maximize=True)
            key[phase] *= 1 - stride
            key[phase][best] += stride
    return key
