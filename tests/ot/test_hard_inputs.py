"""Costs, weights and features of the kinds that users of transport libraries report."""

import keras
import numpy as np
import ot
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from fm_gan_tf.models import FeatureCritic
from fm_gan_tf.ot import IPOT, ConvergenceWarning, FeatureMoversDistance

pytestmark = pytest.mark.filterwarnings("error::fm_gan_tf.ot.ConvergenceWarning")

REAL, FAKE = np.random.default_rng(0).normal(size=(2, 8, 4)).astype(np.float32)
COST = ot.dist(REAL, FAKE, "cosine")
EXACT = {"iterations": 5000, "tolerance": 1e-4, "early_stopping": True}


def best_plan(cost):
    return ot.emd([], [], cost.astype(float))


def test_tiny_costs_warn_although_the_marginals_are_met():
    with pytest.warns(ConvergenceWarning, match="duality gap"):
        _, error = IPOT(0.1, 50)(1e-6 * COST, return_error=True)
    assert error < 1e-5
    assert np.sum(IPOT()(COST) * COST) == pytest.approx(ot.emd2([], [], COST), abs=0.01)


@settings(max_examples=15)
@given(seed=st.integers(0, 999), power=st.integers(-12, 12))
def test_automatic_beta_finds_the_best_cost_at_any_scale(seed, power):
    cost = np.random.default_rng(seed).uniform(size=(8, 8)).astype(np.float32)
    plan = IPOT("auto", **EXACT)(cost * np.float32(10.0**power))
    assert np.sum(plan * cost) == pytest.approx(ot.emd2([], [], cost), abs=2e-4)


@pytest.mark.parametrize("beta", [0.1, "auto"])
@pytest.mark.parametrize("huge", [np.inf, 1e30, 1e9])
def test_forbidden_pairs_get_exactly_no_mass(beta, huge):
    forbidden = (best_plan(COST) > 0) | np.eye(8, k=1, dtype=bool)
    plan = IPOT(beta, **EXACT)(np.where(forbidden, np.float32(huge), COST)).numpy()
    assert not plan[forbidden].any()
    np.testing.assert_allclose(plan, best_plan(np.where(forbidden, 100, COST)), atol=0.01)


def test_a_column_of_huge_costs_still_gets_its_mass():
    huge, free = (np.where(np.arange(8) == 3, np.float32(x), COST) for x in (1e6, 0))
    plan = IPOT(0.1, **EXACT)(np.round(8 * huge) / 8)
    assert np.sum(plan * np.round(8 * free)) == pytest.approx(
        ot.emd2([], [], np.round(8 * free)), abs=0.01
    )


@pytest.mark.parametrize("bad", [np.inf, np.nan])
def test_a_point_with_nowhere_to_go_gives_no_plausible_plan(bad):
    with pytest.warns(ConvergenceWarning, match="no finite cost"):
        plan = IPOT()(np.where(np.arange(8)[:, None] == 2, np.float32(bad), COST))
    assert np.isnan(plan).any()


@pytest.mark.parametrize("size", [1e-8, 1e-30, 1e25])
def test_the_size_of_features_does_not_matter_to_the_cosine(size):
    layer, size = FeatureMoversDistance(**EXACT), np.float32(size)
    assert float(layer(size * REAL, size * REAL)) == pytest.approx(0, abs=1e-4)
    assert float(layer(size * REAL, FAKE)) == pytest.approx(ot.emd2([], [], COST), abs=2e-4)
    critic = FeatureCritic(keras.layers.Identity(), IPOT(**EXACT))
    assert float(critic((size * REAL, size * REAL))) == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("jit_compile", [False, True])
def test_bad_weights_in_a_graph_give_nan_in_their_own_problem(jit_compile):
    weights = np.ones((5, 8), np.float32)
    weights[1], weights[2], weights[3, 0], weights[4, 0] = 0, -1, -0.5, np.inf
    real, fake = (np.tile(x, (5, 1, 1)) for x in (REAL, FAKE))
    layer = tf.function(FeatureMoversDistance(), jit_compile=jit_compile, autograph=False)
    good, *bad = layer(real, fake, weights).numpy()
    assert good == pytest.approx(ot.emd2([], [], COST), abs=0.01)
    assert np.isnan(bad).all()


def test_the_gradient_for_weights_agrees_with_finite_differences_of_the_exact_value():
    weights = np.random.default_rng(1).uniform(1, 3, (2, 8))
    weights[0, 5] = 0  # where only a rise is possible
    variable = tf.Variable(weights, dtype=tf.float32)
    with tf.GradientTape() as tape:
        layer = FeatureMoversDistance(**EXACT | {"tolerance": 1e-6})  # potentials settle last
        distance = layer(REAL, FAKE, variable[0], variable[1])

    def exact(weights):
        return ot.emd2(*weights / weights.sum(1, keepdims=True), COST.astype(float))

    nudges = 1e-6 * np.eye(16).reshape(16, 2, 8)
    expected = [(exact(weights + nudge) - exact(weights)) / 1e-6 for nudge in nudges]
    np.testing.assert_allclose(tape.gradient(distance, variable).numpy().flat, expected, atol=5e-5)


def test_squared_euclidean_value_and_gradient_far_from_the_origin():
    real, fake = 30 * REAL + 1e5, tf.Variable(30 * FAKE + 1e5)
    with tf.GradientTape() as tape:
        distance = FeatureMoversDistance(cost="sqeuclidean", **EXACT)(real, fake)
    cost = ot.dist(real.astype(float), fake.numpy().astype(float))
    assert float(distance) == pytest.approx(ot.emd2([], [], cost), rel=1e-3)
    partners = real[best_plan(cost).argmax(0)]
    np.testing.assert_allclose(tape.gradient(distance, fake), (fake - partners) / 4, atol=0.2)


@keras.saving.register_keras_serializable("tests")
def city_block_but_not_the_diagonal(left, right):
    cost = tf.reduce_sum(tf.abs(left[..., :, None, :] - right[..., None, :, :]), -1)
    return tf.where(np.eye(8, dtype=bool), np.inf, cost)


def test_a_callable_cost_may_be_infinite_and_survives_a_config():
    layer = FeatureMoversDistance(cost=city_block_but_not_the_diagonal, **EXACT)
    layer = keras.layers.deserialize(keras.layers.serialize(layer))
    expected = ot.emd2([], [], ot.dist(REAL, REAL, "cityblock") + 100 * np.eye(8))
    assert float(layer(REAL, REAL)) == pytest.approx(expected, rel=1e-3)


def test_early_stopping_returns_an_early_iterate_within_the_tolerance():
    stopped = IPOT(1.0, 10**9, tolerance=0.05, early_stopping=True)(COST)
    kernel, plan, sigma, excess = np.exp(-COST.astype(float)), np.ones((8, 8)), np.ones(8), {}
    for iteration in range(1, 101):
        delta = 1 / (8 * (kernel * plan) @ sigma)
        sigma = 1 / (8 * delta @ (kernel * plan))
        plan = delta[:, None] * kernel * plan * sigma
        if np.allclose(plan, stopped, atol=1e-6):
            excess[iteration] = np.sum(plan * COST) - ot.emd2([], [], COST)
    ((iteration, excess),) = excess.items()
    assert iteration in (20, 30) and 0 < excess < 0.05


@pytest.mark.parametrize(
    "arguments", [{"beta": "big"}, {"cost": "l2"}, {"early_stopping": True, "tolerance": None}]
)
def test_bad_arguments_are_named(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        FeatureMoversDistance(**arguments)
