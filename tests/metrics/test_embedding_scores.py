import sys

import hypothesis
import hypothesis.strategies as st
import numpy as np
import ot
import pytest

from fm_gan_tf.metrics.embedding_scores import frechet_distance, frontier_area, mauve


def clouds(seed, count, width, shift):
    rng = np.random.default_rng(seed)
    mixing = rng.normal(size=(2, width, width)) / 5 + np.eye(width)
    first, second = rng.normal(size=(2, count, width)) @ mixing
    return first, second + shift


@hypothesis.settings(max_examples=20)
@hypothesis.given(st.integers(0, 99), st.integers(20, 60), st.integers(2, 8), st.floats(0, 2))
def test_frechet_distance_is_pots_bures_wasserstein_distance(seed, count, width, shift):
    first, second = clouds(seed, count, width, shift)
    expected = ot.gaussian.bures_wasserstein_distance(
        first.mean(0), second.mean(0), np.cov(first.T), np.cov(second.T)
    )
    assert frechet_distance(first, second) == pytest.approx(expected**2, rel=1e-6)


def test_frechet_distance_holds_with_fewer_points_than_dimensions():
    points, _ = clouds(0, 5, 40, 0)
    assert frechet_distance(points, points + 0.5) == pytest.approx(40 * 0.25, abs=1e-4)


@pytest.fixture(scope="module")
def reference():
    """The authors' package. It would import PyTorch, which it needs only to embed text."""
    pytest.importorskip("sklearn.decomposition")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "torch", None)
        patch.setitem(sys.modules, "transformers", None)
        package = pytest.importorskip("mauve")
    # On such small sets, threads only wait for one another.
    with pytest.importorskip("threadpoolctl").threadpool_limits(1):
        yield package


@pytest.mark.parametrize("shift", [0, 0.3, 0.6])
def test_mauve_is_the_authors_packages(reference, shift):
    first, second = clouds(0, 1000, 8, shift)
    theirs = [
        reference.compute_mauve(p_features=first, q_features=second, seed=s, kmeans_num_redo=1)
        for s in range(3)
    ]
    assert mauve(first, second) == pytest.approx(np.mean([x.mauve for x in theirs]), abs=0.04)
    assert frontier_area(theirs[0].p_hist, theirs[0].q_hist) == pytest.approx(theirs[0].mauve)
