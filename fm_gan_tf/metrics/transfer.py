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
    from nltk.translate import bleu_score  # takes a second

    with warnings.catch_warnings(action="ignore"):  # of an order with no match, which scores 0
        return 100 * bleu_score.corpus_bleu(list(zip(*references, strict=True)), outputs)


def _features(row: Sequence[str]) -> Iterator[object]:
    return itertools.chain(row, itertools.pairwise(row))


class NaiveBayes:
    """Tells two styles apart by their words and pairs of words, with equal priors."""

    def __init__(self, first: Rows, second: Rows) -> None:
        counts = [
            collections.Counter(itertools.chain.from_iterable(map(_features, rows)))
            for rows in (first, second)
        ]
        zero, one = (count.total() for count in counts)
        unseen = 0.5 / min(zero, one)
        self._weights = {
            x: math.log((counts[1][x] / one + unseen) / (counts[0][x] / zero + unseen))
            for x in counts[0].keys() | counts[1].keys()
        }

    def __call__(self, rows: Rows) -> np.ndarray:
        odds = [sum(self._weights.get(x, 0.0) for x in _features(row)) for row in rows]
        return (np.array(odds) > 0).astype(int)
