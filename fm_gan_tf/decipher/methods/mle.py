"""The maximum-likelihood baseline: the key under which a bigram model likes the text best."""

import numpy as np
import scipy.linalg
import scipy.optimize
import scipy.sparse

from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.data.statistics import Statistics
from fm_gan_tf.decipher.settings import LikelihoodSettings


def bigram_log_probabilities(counts: np.ndarray) -> np.ndarray:
    """log P(column | row), by Witten-Bell interpolation with the smoothed unigram."""
    unigram = (counts.sum(axis=0) + 0.5) / (counts.sum() + 0.5 * len(counts))
    kinds = np.maximum((counts > 0).sum(axis=1, keepdims=True), 1)
    return np.log((counts + kinds * unigram) / (counts.sum(axis=1, keepdims=True) + kinds))


def solve(statistics: Statistics, settings: LikelihoodSettings) -> np.ndarray:
    """Frank-Wolfe search over one-to-one keys, from a soft match of frequencies.

    Given its neighbouring phases, the best key for a phase is an assignment problem. Moving
    only part of the way there keeps early mistakes from locking in.
    """
    period, size = statistics.period, statistics.size
    plain = sum(statistics.pairs[Side.PLAIN], scipy.sparse.csr_array((size + 1,) * 2)).toarray()
    model, pairs = bigram_log_probabilities(plain), statistics.pairs[Side.CIPHER]
    key = np.exp(-2 * statistics.frequency_gaps())
    key /= key.sum(axis=-1, keepdims=True)
    for stride in np.minimum(np.linspace(0.3, 1.3, settings.sweeps), 1):
        for phase in range(period):
            previous, following = (
                scipy.linalg.block_diag(key[p % period], 1) for p in (phase - 1, phase + 1)
            )
            gain = pairs[phase - 1].T @ previous @ model + pairs[phase] @ following @ model.T
            best = scipy.optimize.linear_sum_assignment(gain[:-1, :-1], maximize=True)
            key[phase] *= 1 - stride
            key[phase][best] += stride
    return key
