"""Test-BLEU and Self-BLEU as Texygen defines them, against every reference.

A sentence's score is NLTK's `sentence_bleu` with uniform weights and smoothing method 1.
"""

import numpy as np

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.metrics.ngrams import Order, count_orders

ORDERS = (2, 3, 4, 5)
_SMOOTHING = 0.1


def _closest_lengths(lengths: np.ndarray, offered: np.ndarray, leave_own: bool) -> np.ndarray:
    """For each length, the nearest of `offered`; the shorter wins a tie."""
    kinds, counts = np.unique(offered, return_counts=True)
    asked, inverse = np.unique(lengths, return_inverse=True)
    gaps = np.abs(asked[:, None] - kinds).astype(float)
    if leave_own:
        gaps[(gaps == 0) & (counts == 1)] = np.inf
    return kinds[gaps.argmin(axis=1)][inverse]


def _limits_among_others(order: Order) -> np.ndarray:
    """For each entry, its n-gram's highest count in another sample."""
    own = order.samples
    highest = own.highest(order.kinds)[own.ngrams]
    leads = own.counts == highest
    alone = leads & (np.bincount(own.ngrams[leads], minlength=order.kinds)[own.ngrams] == 1)
    return np.where(alone, own.highest(order.kinds, ~leads)[own.ngrams], highest)


def _scores(
    name: str, matches: list[np.ndarray], lengths: np.ndarray, closest: np.ndarray
) -> dict[str, np.ndarray]:
    totals = np.maximum(lengths - np.arange(len(matches))[:, None], 1)
    logs = np.cumsum(np.log(np.maximum(matches, _SMOOTHING) / totals), axis=0)
    brevity = np.minimum(1 - closest / np.maximum(lengths, 1), 0)
    return {f"{name}_{n}": np.exp(logs[n - 1] / n + brevity) * (matches[0] > 0) for n in ORDERS}


def sentence_scores(samples: Sentences, references: Sentences | None) -> dict[str, np.ndarray]:
    """Each sample's `bleu_N`, given references, and `self_bleu_N`, given other samples."""
    against_references: list[np.ndarray] = []
    against_others: list[np.ndarray] = []
    for order in count_orders(samples, references or Sentences.of([]), max(ORDERS)):
        own = order.samples
        for matches, limits in (
            (against_references, order.references.highest(order.kinds)[own.ngrams]),
            (against_others, _limits_among_others(order)),
        ):
            matches.append(np.bincount(own.sentences, np.minimum(own.counts, limits), len(samples)))
    scores: dict[str, np.ndarray] = {}
    lengths = samples.lengths
    if references:
        closest = _closest_lengths(lengths, references.lengths, leave_own=False)
        scores |= _scores("bleu", against_references, lengths, closest)
    if len(samples) > 1:
        closest = _closest_lengths(lengths, lengths, leave_own=True)
        scores |= _scores("self_bleu", against_others, lengths, closest)
    return scores
