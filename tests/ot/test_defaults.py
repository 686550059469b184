"""With no arguments, every layer is within 1% of POT's exact value."""

from pathlib import Path

import keras
import numpy as np
import ot
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from fm_gan_tf.models import FeatureCritic
from fm_gan_tf.ot import IPOT, ConvergenceWarning, FeatureMoversDistance, FeatureMoversLoss

pytestmark = pytest.mark.filterwarnings("error::fm_gan_tf.ot.ConvergenceWarning")
CLUSTERS = dict(np.load(Path(__file__).parents[1] / "fixtures/inputs/fmd_clusters.npz"))
ONE_PERCENT = {"rel": 0.01, "abs": 0}


def exact(real, fake, cost="cosine", weights=([], [])):
    return ot.emd2(*weights, ot.dist(real.astype(float), fake.astype(float), cost))


@settings(max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    clusters=st.integers(1, 6),
    width=st.sampled_from([0.003, 0.03, 1.0]),
    outlier=st.sampled_from([1, 30, 1000]),
    evenness=st.sampled_from([0.2, 5, 1e6]),
    power=st.integers(-8, 8),
)
def test_plans_for_clusters_outliers_uneven_weights_and_scales(
    seed, clusters, width, outlier, evenness, power
):
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(clusters, 3))
    real, fake = (
        centres[np.arange(n) % clusters] + width * rng.normal(size=(n, 3)) for n in (24, 36)
    )
    fake[0] *= outlier
    cost = (10.0**power * ot.dist(real, fake)).astype(np.float32)
    weights = [rng.dirichlet([evenness] * n).astype(np.float32).astype(float) for n in (24, 36)]
    rows, columns = (x / x.sum() for x in weights)
    plan = IPOT()(cost, rows, columns).numpy().astype(float)
    best = ot.emd2(rows, columns, cost / 10.0**power) * 10.0**power
    assert np.sum(plan * cost) == pytest.approx(best, **ONE_PERCENT)
    assert np.abs(plan.sum(1) - rows).sum() + np.abs(plan.sum(0) - columns).sum() < 1e-5


def test_a_clusters_tiny_excess_is_moved():
    """It is too small to show until the plan is sharp, and yet it is most of the distance."""
    rng = np.random.default_rng(0)
    real, fake = np.arange(24) % 3 + 0.001 * rng.normal(size=(2, 24))
    cost = ot.dist(real[:, None], fake[:, None]).astype(np.float32)
    for excess in (1e-3, 1e-4):
        rows = 1 / 24 + excess / 8 * (np.arange(24) % 3 - 1)
        best = ot.emd2(rows, ot.unif(24), cost.astype(float))
        assert np.sum(IPOT()(cost, rows) * cost) == pytest.approx(best, **ONE_PERCENT)


@pytest.mark.parametrize("cost", ["cosine", "euclidean", "sqeuclidean"])
@pytest.mark.parametrize("name", ["same_mix", "other_mix"])
def test_clustered_sets_are_ranked_rightly(cost, name):
    real, fake = CLUSTERS["real"], CLUSTERS[name]
    layers = [FeatureMoversDistance(cost=cost), FeatureMoversLoss(cost=cost, debiased=False)]
    found = [layer(real, fake) for layer in layers]
    if cost == "cosine":
        found.append(FeatureCritic(keras.layers.Identity())((real, fake)))
    assert np.array(found) == pytest.approx(exact(real, fake, cost), **ONE_PERCENT)


def fitted_loss(loss, jit_compile=False):
    model = keras.Sequential([keras.layers.Dense(3, kernel_initializer="identity")])
    model.compile(keras.optimizers.SGD(0.0), loss, jit_compile=jit_compile)
    data = (CLUSTERS["other_mix"], CLUSTERS["real"])
    return model.fit(*data, batch_size=64, epochs=2, verbose=0).history["loss"][0]


@pytest.mark.parametrize("jit_compile", [False, True])
def test_fit_gets_the_same(capfd, jit_compile):
    expected = exact(CLUSTERS["real"], CLUSTERS["other_mix"], "euclidean")
    found = fitted_loss(FeatureMoversLoss(debiased=False), jit_compile)
    assert found == pytest.approx(expected, **ONE_PERCENT)
    assert "ConvergenceWarning" not in capfd.readouterr().err


def test_fit_reports_too_few_iterations_once(capfd):
    fitted_loss(FeatureMoversLoss(iterations=3))
    assert capfd.readouterr().err.count("ConvergenceWarning") == 1


def test_a_problem_with_no_plan_is_nan_and_changes_no_other(capfd):
    easy = np.random.default_rng(0).uniform(size=(8, 8)).astype(np.float32)
    crowded = np.where((np.arange(8)[:, None] < 3) & (np.arange(8) > 0), np.inf, easy)
    with pytest.warns(ConvergenceWarning, match="no finite cost"):
        alone, plans = IPOT()(easy[None])[0], IPOT()(np.stack([easy, crowded]))
    np.testing.assert_allclose(plans[0], alone, atol=1e-6)
    assert np.isnan(plans[1]).all()
    tf.function(IPOT(), autograph=False)(crowded)
    assert "no finite cost" in capfd.readouterr().err


@pytest.mark.parametrize("huge", [np.inf, 1e30, 1e9])
def test_forbidden_pairs_get_no_mass(huge):
    cost = np.random.default_rng(0).uniform(size=(8, 8)).astype(np.float32)
    forbidden = ot.emd([], [], cost) > 0
    plan = IPOT()(np.where(forbidden, np.float32(huge), cost)).numpy()
    assert not plan[forbidden].any()
    best = ot.emd2([], [], np.where(forbidden, 100, cost))
    assert np.sum(plan * cost) == pytest.approx(best, **ONE_PERCENT)


def test_most_pairs_may_be_forbidden_and_a_huge_cost_is_paid_if_it_must_be():
    cost = np.random.default_rng(0).uniform(size=(8, 8)).astype(np.float32)
    in_band = np.abs(np.subtract.outer(range(8), range(8))) <= 1
    plan = IPOT()(np.where(in_band, cost, np.float32(1e9))).numpy()
    assert not plan[~in_band].any()
    best = ot.emd2([], [], np.where(in_band, cost, 100))
    assert np.sum(plan * cost) == pytest.approx(best, **ONE_PERCENT)

    crowded = np.where((np.arange(8)[:, None] < 3) & (np.arange(8) > 1), np.float32(1e12), cost)
    assert np.sum(IPOT()(crowded) * crowded) == pytest.approx(1e12 / 8, **ONE_PERCENT)


def test_equal_costs_and_equal_sets_converge():
    np.testing.assert_allclose(IPOT()(np.ones((8, 8), np.float32)), 1 / 64, rtol=1e-5)
    points = np.random.default_rng(0).normal(size=(8, 4)).astype(np.float32)
    points[5:] = points[0]
    for cost in ("cosine", "euclidean", "sqeuclidean"):
        assert float(FeatureMoversDistance(cost=cost)(points, points)) == pytest.approx(0, abs=1e-6)


def test_one_dimension_and_an_empty_set():
    real, fake = np.random.default_rng(0).normal(size=(2, 8)).astype(np.float32)
    expected = np.mean((np.sort(real) - np.sort(fake)) ** 2)
    for layer in (FeatureMoversDistance, FeatureMoversLoss):
        found = layer(cost="sqeuclidean", debiased=False)(real, fake)
        assert float(found) == pytest.approx(expected, rel=0.01)
        with pytest.raises(ValueError, match=r"\(0, 3\)"):
            layer()(np.zeros((0, 3)), np.ones((2, 3)))


def test_a_saved_layer_keeps_the_settings_that_it_had():
    saved = {"beta": 0.1, "iterations": 50, "inner_iterations": 1, "tolerance": 0.02}
    layer = FeatureMoversDistance.from_config(saved | {"early_stopping": False, "cost": "cosine"})
    with pytest.warns(ConvergenceWarning):
        assert float(layer(CLUSTERS["real"], CLUSTERS["same_mix"])) == pytest.approx(0.00124, 0.01)
