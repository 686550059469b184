"""The period of a cipher's key, and whether the key runs on from one line to the next."""

import numpy as np
import scipy.sparse

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.data.unpaired import Unpaired

MAX_PERIOD = 32
_LAGS = 4 * MAX_PERIOD + 1
_MIN_PAIRS = 300  # Fewer pairs of tokens than this say too little about a lag.
_PRIOR_PAIRS = 10 * _MIN_PAIRS  # The weight of the overall rate, in the rate at each lag.
_PRIOR_MATCHES = 30  # Added to both sides of a ratio, so that a few matches cannot sway it.
_NEAR_BEST = 0.9
_MOST_TOKENS = 100_000  # Far more than it takes to see a period.
_CLEAR_GAIN = 1.2  # How much better a running key must fit than one that restarts.


def _coincidences_in_one_line(ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same as `_coincidences`, and far quicker. No two of its tokens are 0 apart."""
    matches = np.zeros(_LAGS)
    pairs = np.zeros(_LAGS)
    for lag in range(1, min(_LAGS, len(ids))):
        matches[lag] = np.count_nonzero(ids[:-lag] == ids[lag:])
        pairs[lag] = len(ids) - lag
    return matches, pairs


def _coincidences(text: Sentences) -> tuple[np.ndarray, np.ndarray]:
    """For each lag from 0: equal pairs of tokens that many positions apart, and all pairs.

    Pairs are counted across sentences as well as within them, which lets short sentences work.
    """
    if len(text) == 1:
        return _coincidences_in_one_line(text.ids)
    histograms = scipy.sparse.csr_array((np.ones(len(text.ids)), (text.positions, text.ids)))
    totals = histograms.sum(axis=1)
    matches = np.zeros(_LAGS)
    pairs = np.zeros(_LAGS)
    for lag in range(min(_LAGS, len(totals))):
        early = slice(len(totals) - lag)
        matches[lag] = histograms[early].multiply(histograms[lag:]).sum()
        pairs[lag] = totals[early] @ totals[lag:]
    # At lag 0, each token was also paired with itself.
    matches[0] -= len(text.ids)
    pairs[0] -= len(text.ids)
    return matches, pairs


def _rates(text: Sentences) -> np.ndarray:
    """How often tokens coincide at each lag, with thin lags drawn toward the overall rate."""
    matches, pairs = _coincidences(text)
    overall = (matches.sum() + 1) / (pairs.sum() + 1)
    return (matches + _PRIOR_PAIRS * overall) / (pairs + _PRIOR_PAIRS)


def estimate_period(text: Unpaired) -> int:
    """Tokens a whole number of periods apart share a substitution, so they coincide as often
    as in plaintext, where formulaic sentences can make that rate vary with the lag.

    The period's multiples fit as well as it does, so the least near the best is taken.
    """
    matches, pairs = _coincidences(text.cipher)
    rates = _rates(text.plain)
    # Lag 0 is within one phase, so it shows how much more repetitive the hidden text is.
    seen = matches[0] + _PRIOR_MATCHES
    as_in_plaintext = pairs[0] * rates[0] + _PRIOR_MATCHES
    expected = pairs * rates * seen / as_in_plaintext
    scores = np.zeros(MAX_PERIOD + 1)
    for period in range(1, MAX_PERIOD + 1):
        multiples = slice(period, None, period)
        if pairs[multiples].sum() >= _MIN_PAIRS:
            shared = np.minimum(matches, expected)[multiples].sum()
            either = np.maximum(matches, expected)[multiples].sum()
            # Two standard errors come off, so that a period with few pairs cannot win by luck.
            scores[period] = (shared - 2 * np.sqrt(shared)) / either
    return max(1, int(np.argmax(scores >= _NEAR_BEST * scores.max())))


def _coincidence(ids: np.ndarray, phases: np.ndarray) -> float:
    """The chance that two tokens of one phase are equal."""
    counts = np.bincount(ids * (phases.max() + 1) + phases)
    totals = np.bincount(phases)
    matches = counts @ (counts - 1.0)
    pairs = totals @ (totals - 1.0)
    return (matches + _PRIOR_MATCHES) / (pairs + _PRIOR_MATCHES)


def running_period(cipher: Sentences) -> int | None:
    """The period of a key that runs on across lines, if that fits and restarting does not."""
    ids = cipher.ids[:_MOST_TOKENS]
    places = cipher.positions[:_MOST_TOKENS]
    periods = range(1, MAX_PERIOD + 1)
    rates = np.array([_coincidence(ids, np.arange(len(ids)) % p) for p in periods])
    period = periods[np.argmax(rates >= _NEAR_BEST * rates.max())]
    if_restarting = max(rates[0], _coincidence(ids, places % period))
    if rates[period - 1] > _CLEAR_GAIN * if_restarting:
        return period
    return None


def realigned(text: Sentences, period: int | None) -> Sentences:
    """Joins lines until a running key is back at its start, so that it restarts on each."""
    if not period or not len(text.ids):
        return text
    ends = np.cumsum(text.lengths)
    ends = np.unique([0, *ends[ends % period == 0], ends[-1]])
    return Sentences(text.ids, np.diff(ends))
