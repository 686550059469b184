"""Words described by their neighbours, and matched by transport between those descriptions.

A word's feature is the square root of its neighbours' counts. The cosine of two such features is
the Bhattacharyya coefficient of the two words' distributions of neighbours, so that a few common
neighbours do not decide it alone. Counts may be dense or sparse, and features are of their kind.
"""

import functools
from typing import TypeAlias

import numpy as np
import scipy.sparse

from fm_gan_tf.ot import IPOT

Matrix: TypeAlias = np.ndarray | scipy.sparse.csr_array

_ITERATIONS = 10
_INNER_ITERATIONS = 3
_TINY = 1e-9  # keeps the feature of a word with no neighbours at zero


def neighbour_features(*counts: Matrix) -> Matrix:
    """Joins matrices of [words, neighbours], such as those for the left and the right side."""
    if scipy.sparse.issparse(counts[0]):
        return scipy.sparse.hstack(counts, format="csr", dtype=np.float32).sqrt()
    return np.sqrt(np.hstack(counts), dtype=np.float32)


def neighbour_weights(totals: np.ndarray, pseudocount: int, discount: float) -> np.ndarray:
    """A neighbour seen n times in all says less, and has the weight n ** -discount."""
    return (totals + pseudocount) ** np.float32(-discount)


def unit_rows(features: Matrix, weights: np.ndarray | None = None) -> Matrix:
    """Scales each row to length 1, after weighting the columns. Products are then cosines."""
    if isinstance(features, np.ndarray):
        if weights is not None:
            features = features * weights
        return features / (np.linalg.norm(features, axis=1, keepdims=True) + _TINY)
    if weights is not None:
        features = features @ scipy.sparse.diags_array(weights)
    lengths = np.sqrt(features.power(2).sum(1) + _TINY)
    return scipy.sparse.diags_array(1 / lengths) @ features


def entropic_plan(
    cost: np.ndarray, row_masses: np.ndarray, column_masses: np.ndarray, epsilon: float
) -> np.ndarray:
    """A plan that gives each word runners-up, where the exact one would give it a single partner.

    IPOT stopped early is close to the entropic plan at `epsilon = beta / iterations`. Each side's
    masses are scaled to sum to 1. Every new `epsilon` or shape is compiled.
    """
    return _early_solver(epsilon)(cost, row_masses, column_masses).numpy()


@functools.cache
def _early_solver(epsilon: float) -> IPOT:
    """Making a layer takes as long as solving a small problem."""
    return IPOT(epsilon * _ITERATIONS, _ITERATIONS, _INNER_ITERATIONS, tolerance=None)


def assignment(cost: np.ndarray, solver: IPOT) -> np.ndarray:
    """The column that the plan gives each row, where there are at least as many columns."""
    rows, columns = cost.shape
    # Costs in a narrow range keep IPOT on its faster path.
    cost = np.minimum(cost - cost.min(1, keepdims=True), 1)
    # One more row, which costs nothing, takes the columns that are left over.
    cost = np.pad(cost, ((0, 1), (0, 0)))
    masses = np.append(np.ones(rows, np.float32), np.float32(columns - rows))
    return solver(cost, masses).numpy()[:-1].argmax(1)
