"""Test-BLEU and Self-BLEU as Texygen defines them, against every reference.

A sentence's score is NLTK's `sentence_bleu` with uniform weights and smoothing method 1.
"""

import numpy as np

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.metrics.ngrams import Counts, Order, count_orders

ORDERS = (2, 3, 4, 5)
_SMOOTHING = 0.1  # An order with no match counts as this many.


def sentence_scores(samples: Sentences, references: Sentences | None) -> dict[str, np.ndarray]:
    """Each sample's `bleu_N`, given references, and `self_bleu_N`, given other samples."""
    matches_in_references = []
    matches_in_others = []
    for order in count_orders(samples, references or Sentences.of([]), max(ORDERS)):
        limits = order.references.highest(order.kinds)[order.samples.ngrams]
        matches_in_references.append(_clipped_matches(order.samples, limits, len(samples)))
        limits = _limits_among_others(order)
        matches_in_others.append(_clipped_matches(order.samples, limits, len(samples)))

    scores: dict[str, np.ndarray] = {}
    lengths = samples.lengths
    if references:
        closest = _closest_lengths(lengths, references.lengths, leave_own=False)
        scores |= _scores("bleu", matches_in_references, lengths, closest)
    if len(samples) > 1:
        closest = _closest_lengths(lengths, lengths, leave_own=True)
        scores |= _scores("self_bleu", matches_in_others, lengths, closest)
    return scores


def _clipped_matches(own: Counts, limits: np.ndarray, num_samples: int) -> np.ndarray:
    """For each sample, its n-grams that match. Each counts at most `limits` times."""
    return np.bincount(own.sentences, np.minimum(own.counts, limits), num_samples)


def _limits_among_others(order: Order) -> np.ndarray:
    """For each entry, its n-gram's highest count in another sample."""
    own = order.samples
    highest = own.highest(order.kinds)[own.ngrams]
    has_highest = own.counts == highest
    second_highest = own.highest(order.kinds, among=~has_highest)[own.ngrams]
    samples_with_highest = np.bincount(own.ngrams[has_highest], minlength=order.kinds)[own.ngrams]
    # Only a sample that alone has the highest count must make do with the second highest.
    return np.where(has_highest & (samples_with_highest == 1), second_highest, highest)


def _closest_lengths(lengths: np.ndarray, offered: np.ndarray, leave_own: bool) -> np.ndarray:
    """For each length, the nearest of `offered`; the shorter wins a tie."""
    distinct_offered, counts = np.unique(offered, return_counts=True)
    distinct_asked, places = np.unique(lengths, return_inverse=True)
    gaps = np.abs(distinct_asked[:, None] - distinct_offered).astype(float)
    if leave_own:
        gaps[(gaps == 0) & (counts == 1)] = np.inf
    return distinct_offered[gaps.argmin(axis=1)][places]


def _scores(
    name: str, matches: list[np.ndarray], lengths: np.ndarray, closest: np.ndarray
) -> dict[str, np.ndarray]:
    """Section 2.3 of Papineni et al. (2002). `matches` has an array for each order, from 1."""
    ngrams = np.maximum(lengths - np.arange(len(matches))[:, None], 1)
    precisions = np.maximum(matches, _SMOOTHING) / ngrams
    summed_logs = np.cumsum(np.log(precisions), axis=0)
    log_brevity_penalty = np.minimum(1 - closest / np.maximum(lengths, 1), 0)
    shares_a_word = matches[0] > 0
    scores = {}
    for n in ORDERS:
        score = np.exp(summed_logs[n - 1] / n + log_brevity_penalty)
        scores[f"{name}_{n}"] = np.where(shares_a_word, score, 0.0)
    return scores
