"""Estimates a cipher's period from its ciphertext alone."""

import numpy as np
import scipy.sparse

from fm_gan_tf.data.sentences import Sentences

MAX_PERIOD = 32
_MIN_PAIRS = 300  # fewer pairs of tokens than this say too little about a period
_NEAR_BEST = 0.8


def estimate_period(cipher: Sentences) -> int:
    """Tokens a whole number of periods apart share a substitution, so they coincide most.

    Pairs are counted across sentences as well as within them, which lets short sentences work.
    The period's multiples score as well as it does, so the least near the best is taken.
    """
    tokens = np.ones(len(cipher.ids))
    histograms = scipy.sparse.csr_array((tokens, (cipher.positions, cipher.ids)))
    totals = histograms.sum(axis=1)
    lags = range(1, min(4 * MAX_PERIOD, len(totals) - 1) + 1)
    matches = np.array([histograms[:-lag].multiply(histograms[lag:]).sum() for lag in lags])
    pairs = np.array([totals[:-lag] @ totals[lag:] for lag in lags])
    scores = np.zeros(MAX_PERIOD + 1)
    for period in range(1, MAX_PERIOD + 1):
        multiples = slice(period - 1, None, period)
        if pairs[multiples].sum() >= _MIN_PAIRS:
            hits = matches[multiples].sum()
            # Two standard errors off, so that a thinly supported period cannot win by luck.
            scores[period] = (hits - 2 * np.sqrt(hits)) / pairs[multiples].sum()
    return max(1, int(np.argmax(scores >= _NEAR_BEST * scores.max())))
