"""Words' features and the plans between them, against SciPy and POT."""

import numpy as np
import ot
import pytest
import scipy.optimize
import scipy.sparse
import scipy.spatial

from fm_gan_tf.language_modeling import neighbours
from fm_gan_tf.ot import IPOT


@pytest.mark.parametrize("kind", [np.asarray, scipy.sparse.csr_array])
def test_products_of_unit_features_are_weighted_cosines_of_square_roots(kind):
    left, right = np.random.default_rng(0).poisson(2, (2, 6, 5))
    counts = np.hstack([left, right])
    weights = neighbours.neighbour_weights(counts.sum(0), pseudocount=20, discount=0.15)
    rows = neighbours.unit_rows(neighbours.neighbour_features(kind(left), kind(right)), weights)
    roots = np.sqrt(counts)
    squared_weights = (counts.sum(0) + 20) ** -0.3
    expected = 1 - scipy.spatial.distance.cdist(roots, roots, "cosine", w=squared_weights)
    np.testing.assert_allclose(rows @ rows.T @ np.eye(6), expected, atol=1e-5)


def test_the_entropic_plan_is_sinkhorns():
    rng = np.random.default_rng(0)
    cost = rng.random((12, 9), np.float32)
    rows = rng.random(12, np.float32) + 0.5
    columns = rng.random(9, np.float32) + 0.5
    expected = ot.sinkhorn(rows / rows.sum(), columns / columns.sum(), cost, 0.1, stopThr=1e-6)
    found = neighbours.entropic_plan(cost, rows, columns, epsilon=0.1)
    np.testing.assert_allclose(found, expected, atol=2e-3)


def test_the_assignment_is_the_cheapest_when_columns_are_left_over():
    cost = np.random.default_rng(0).random((7, 10), np.float32)
    assert len(set(cost.argmin(1))) < 7
    _, expected = scipy.optimize.linear_sum_assignment(cost)
    found = neighbours.assignment(cost, IPOT(0.1, 300, tolerance=None))
    np.testing.assert_array_equal(found, expected)
