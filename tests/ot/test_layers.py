import keras
import numpy as np
import ot
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from fm_gan_tf.ot import IPOT, ConvergenceWarning, FeatureMoversDistance


def points(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def cosine(left, right):
    return ot.dist(left.astype(float), right.astype(float), "cosine")


@pytest.mark.parametrize("beta", [0.5, 0.1, 0.01])
@settings(max_examples=10)
@given(seed=st.integers(0, 999))
def test_weighted_rectangular_value_is_the_exact_one(beta, seed):
    real, fake = points(seed, 23, 8), points(seed + 1000, 17, 8)
    rows, columns = (np.random.default_rng(seed).dirichlet([5] * n) for n in (23, 17))
    layer = FeatureMoversDistance(beta, 1000, inner_iterations=10)
    distance = layer(real, fake, real_weights=rows, fake_weights=columns)
    assert float(distance) == pytest.approx(ot.emd2(rows, columns, cosine(real, fake)), abs=1e-3)


@pytest.mark.parametrize(("beta", "inner"), [(0.5, 1), (0.5, 3), (0.05, 1)])
def test_iterates_are_those_of_algorithm_1(beta, inner):
    cost = cosine(points(0, 6, 3), points(1, 9, 3))
    sigma, plan = np.full(9, 1 / 9), np.ones((6, 9))
    for _ in range(3):
        q = np.exp(-cost / beta) * plan
        for _ in range(inner):
            delta = 1 / (6 * q @ sigma)
            sigma = 1 / (9 * q.T @ delta)
        plan = np.diag(delta) @ q @ np.diag(sigma)
    ours = IPOT(beta, 3, inner, tolerance=None)(cost.astype(np.float32))
    np.testing.assert_allclose(ours, plan, atol=1e-5)


def test_gradient_agrees_with_finite_differences_of_the_exact_value():
    real, fake = points(0, 7, 4).astype(float), points(1, 5, 4).astype(float)
    variable = tf.Variable(fake)
    with tf.GradientTape() as tape:
        distance = FeatureMoversDistance(0.1, 2000, 3)(real, variable)
    expected = np.zeros_like(fake)
    for place in np.ndindex(fake.shape):
        nudge = np.zeros_like(fake)
        nudge[place] = 1e-6
        up, down = (ot.emd2([], [], cosine(real, fake + sign * nudge)) for sign in (1, -1))
        expected[place] = (up - down) / 2e-6
    np.testing.assert_allclose(tape.gradient(distance, variable), expected, atol=1e-4)


def test_plan_has_no_gradient():
    cost = tf.Variable(points(0, 4, 4))
    with tf.GradientTape() as tape:
        plan = IPOT(0.1, 50, tolerance=None)(cost)
    assert tape.gradient(plan, cost) is None


def test_batched_problems_are_solved_apart_and_zero_weights_mask():
    real, fake = points(0, 2, 3, 8, 4), points(1, 2, 3, 6, 4)
    layer = FeatureMoversDistance(0.2, 300)
    together = layer(real, fake, real_weights=np.arange(8) < 5)
    assert together.shape == (2, 3)
    assert float(together[1, 2]) == pytest.approx(
        float(layer(real[1, 2, :5], fake[1, 2])), abs=1e-5
    )


@pytest.mark.filterwarnings("ignore::fm_gan_tf.ot.ConvergenceWarning")
@pytest.mark.parametrize("beta", [1e-3, 1e-6])
def test_tiny_beta_zero_vectors_and_duplicates_stay_finite(beta):
    real, fake = points(0, 12, 5), points(1, 7, 5)
    real[0], real[2], fake[3] = 0, real[1], 0
    variable = tf.Variable(fake)
    with tf.GradientTape() as tape:
        distance, error = FeatureMoversDistance(beta, 50)(real, variable, return_error=True)
    assert np.isfinite([distance, error, *tape.gradient(distance, variable).numpy().flat]).all()


def test_unconverged_plan_warns_and_reports_its_error():
    with pytest.warns(ConvergenceWarning, match="Raise iterations"):
        plan, error = IPOT(0.01, 1)(points(0, 9, 9), return_error=True)
    gaps = [np.abs(plan.numpy().sum(axis) - 1 / 9).sum() for axis in (0, 1)]
    assert float(error) == pytest.approx(sum(gaps), abs=1e-5)


def test_half_precision_is_solved_in_float32():
    real, fake = (points(seed, 6, 4).astype(np.float16) for seed in (0, 1))
    distance = FeatureMoversDistance(0.2, 300, dtype="mixed_float16")(real, fake)
    assert distance.dtype == tf.float32
    assert float(distance) == pytest.approx(ot.emd2([], [], cosine(real, fake)), abs=1e-3)


def test_model_with_the_layers_saves_and_loads():
    real, fake = keras.Input((5, 3)), keras.Input((4, 3))
    outputs = [FeatureMoversDistance(0.3, 7, 2, None)(real, fake), IPOT(0.4, 2, 1, None)(real)]
    model = keras.Model([real, fake], outputs)
    model.save("model.keras")
    inputs = [points(0, 2, 5, 3), points(1, 2, 4, 3)]
    loaded = keras.saving.load_model("model.keras")
    for before, after in zip(model(inputs), loaded(inputs), strict=True):
        np.testing.assert_array_equal(before, after)


def test_bad_settings_and_weights_are_refused():
    with pytest.raises(ValueError, match="beta"):
        IPOT(beta=0)
    with pytest.raises(ValueError, match="positive sum"):
        IPOT()(points(0, 2, 2), row_weights=np.zeros(2))


def test_a_graph_knows_the_plans_shape_after_calls_of_other_ranks():
    for shape in ((3, 4), (2, 3, 4), (2, 2, 3, 4)):
        IPOT(0.1, 50, tolerance=None)(
            tf.ones(shape)
        )  # with no check, it shares the solver of a graph
    traced = tf.function(IPOT(0.1, 50, tolerance=None), autograph=False).get_concrete_function(
        tf.TensorSpec([5, 6])
    )
    assert traced.structured_outputs.shape == [5, 6]
