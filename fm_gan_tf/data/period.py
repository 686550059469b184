"""The period of a cipher's key, and whether the key runs on from one line to the next."""

import numpy as np
import scipy.sparse

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.unpaired import Unpaired

MAX_PERIOD = 32
_LAGS = 4 * MAX_PERIOD + 1
_MIN_PAIRS = 300  # fewer pairs of tokens than this say too little about a lag
_NEAR_BEST = 0.9


def _coincidences(text: Sentences) -> tuple[np.ndarray, np.ndarray]:
    """For each lag from 0: equal pairs of tokens that many positions apart, and all pairs.

    Pairs are counted across sentences as well as within them, which lets short sentences work.
    """
    histograms = scipy.sparse.csr_array((np.ones(len(text.ids)), (text.positions, text.ids)))
    totals, matches, pairs = histograms.sum(axis=1), np.zeros(_LAGS), np.zeros(_LAGS)
    for lag in range(min(_LAGS, len(totals))):
        early, selves = slice(len(totals) - lag), 0 if lag else len(text.ids)
        matches[lag] = histograms[early].multiply(histograms[lag:]).sum() - selves
        pairs[lag] = totals[early] @ totals[lag:] - selves
    return matches, pairs


def _rates(text: Sentences) -> np.ndarray:
    """How often tokens coincide at each lag, with thin lags drawn toward the overall rate."""
    matches, pairs = _coincidences(text)
    overall = (matches.sum() + 1) / (pairs.sum() + 1)
    return (matches + 10 * _MIN_PAIRS * overall) / (pairs + 10 * _MIN_PAIRS)


def estimate_period(text: Unpaired) -> int:
    """Tokens a whole number of periods apart share a substitution, so they coincide as often
    as in plaintext, where formulaic sentences can make that rate vary with the lag.

    The period's multiples fit as well as it does, so the least near the best is taken.
    """
    (matches, pairs), rates = _coincidences(text.cipher), _rates(text.plain)
    # Lag 0 is within one phase, so it shows how much more repetitive the hidden text is.
    expected = pairs * rates * (matches[0] + 30) / (pairs[0] * rates[0] + 30)
    scores = np.zeros(MAX_PERIOD + 1)
    for period in range(1, MAX_PERIOD + 1):
        multiples = slice(period, None, period)
        if pairs[multiples].sum() >= _MIN_PAIRS:
            shared, either = (
                f(matches, expected)[multiples].sum() for f in (np.minimum, np.maximum)
            )
            # Two standard errors off, so that a thinly supported period cannot win by luck.
            scores[period] = (shared - 2 * np.sqrt(shared)) / either
    return max(1, int(np.argmax(scores >= _NEAR_BEST * scores.max())))


def _coincidence(ids: np.ndarray, phases: np.ndarray) -> float:
    """The chance that two tokens of one phase are equal."""
    counts, totals = np.bincount(ids * (phases.max() + 1) + phases), np.bincount(phases)
    return (counts @ (counts - 1.0) + 30) / (totals @ (totals - 1.0) + 30)


def running_period(cipher: Sentences) -> int | None:
    """The period of a key that runs on across lines, if that fits and restarting does not."""
    ids, places = cipher.ids[:100_000], cipher.positions[:100_000]
    periods = range(1, MAX_PERIOD + 1)
    rates = np.array([_coincidence(ids, np.arange(len(ids)) % p) for p in periods])
    period = periods[np.argmax(rates >= _NEAR_BEST * rates.max())]
    return (
        period
        if rates[period - 1] > 1.2 * max(rates[0], _coincidence(ids, places % period))
        else None
    )


def realigned(text: Sentences, period: int | None) -> Sentences:
    """Joins lines until a running key is back at its start, so that it restarts on each."""
    if not period or not len(text.ids):
        return text
    ends = np.cumsum(text.lengths)
    ends = np.unique([0, *ends[ends % period == 0], ends[-1]])
    return Sentences(text.ids, np.diff(ends))
