"""Measures of style transfer that need no model of ours."""

import collections
import itertools
import math
import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from fm_gan_tf.data.rows import Rows


def corpus_bleu(outputs: Rows, references: Sequence[Rows]) -> float:
    """Unsmoothed corpus BLEU-4, out of 100. Each set of references goes line for line."""
    from nltk.translate import bleu_score  # This import takes a second.

    # NLTK warns of an order with no match, which rightly scores 0.
    with warnings.catch_warnings(action="ignore"):
        return 100 * bleu_score.corpus_bleu(list(zip(*references, strict=True)), outputs)


def _features(row: Sequence[str]) -> Iterator[object]:
    return itertools.chain(row, itertools.pairwise(row))


def _count_features(rows: Rows) -> collections.Counter[object]:
    return collections.Counter(itertools.chain.from_iterable(map(_features, rows)))


class NaiveBayes:
    """Tells two styles apart by their words and pairs of words, with equal priors."""

    def __init__(self, first: Rows, second: Rows) -> None:
        first_counts = _count_features(first)
        second_counts = _count_features(second)
        first_total = first_counts.total()
        second_total = second_counts.total()
        smoothing = 0.5 / min(first_total, second_total)
        self._log_odds = {}
        for feature in first_counts.keys() | second_counts.keys():
            in_first = first_counts[feature] / first_total + smoothing
            in_second = second_counts[feature] / second_total + smoothing
            self._log_odds[feature] = math.log(in_second / in_first)

    def __call__(self, rows: Rows) -> np.ndarray:
        """The style of each row, 0 or 1."""
        log_odds = []
        for row in rows:
            log_odds.append(sum(self._log_odds.get(feature, 0.0) for feature in _features(row)))
        return (np.array(log_odds) > 0).astype(int)
