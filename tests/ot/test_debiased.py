"""`debiased` leaves no distance and no pull between two samples of one distribution."""

import keras
import numpy as np
import ot
import pytest
import tensorflow as tf

from fm_gan_tf.models import FeatureCritic, SinkhornCritic
from fm_gan_tf.ot import IPOT, FeatureMoversDistance, FeatureMoversLoss
from fm_gan_tf.ot.points import Points

REAL, FAKE = np.random.default_rng(0).normal(size=(2, 9, 4)).astype(np.float32)
SAME = keras.layers.Identity


def value_and_gradients(measure, real, fake):
    sets = [tf.constant(real), tf.constant(fake)]
    with tf.GradientTape() as tape:
        tape.watch(sets)
        value = measure(*sets)
    return value.numpy(), np.array(tape.gradient(value, sets))


def layer(*arguments):
    return lambda debiased: FeatureMoversDistance(*arguments, debiased=debiased)


def critic(kind, *arguments):
    return lambda debiased: lambda *sets: kind(SAME(), *arguments, debiased=debiased)(sets)


@pytest.mark.filterwarnings("ignore::fm_gan_tf.ot.ConvergenceWarning")
@pytest.mark.parametrize(
    "make",
    [
        layer(0.3, 1, 1, None),
        layer(0.3, 1),
        critic(FeatureCritic, IPOT(0.3, 1, 1, None)),
        critic(SinkhornCritic, 0.3, 1),
    ],
    ids=["smooth", "checked", "critic", "sinkhorn"],
)
def test_one_iteration_gives_equal_sets_no_gradient(make):
    assert np.abs(value_and_gradients(make(False), REAL, REAL)[1]).max() > 1e-3
    value, gradients = value_and_gradients(make(True), REAL, REAL)
    assert value == pytest.approx(0, abs=1e-7)
    np.testing.assert_allclose(gradients, 0, atol=1e-7)


def test_the_default_loss_gives_equal_sets_no_gradient():
    value, gradients = value_and_gradients(FeatureMoversLoss(), REAL, REAL)
    assert value == pytest.approx(0, abs=1e-7)
    np.testing.assert_allclose(gradients, 0, atol=1e-7)


def test_an_exact_plan_compares_halves_in_the_layer_the_loss_and_the_critic():
    def exact(left, right):
        return ot.emd2([], [], ot.dist(left.features.numpy(), right.features.numpy(), "cosine"))

    fake = Points(tf.constant(FAKE + 1), None)
    real_1, real_2 = Points(tf.constant(REAL), None).halves(fake.fingerprint())
    fake_1, fake_2 = fake.halves(fake.fingerprint())
    assert sorted([*real_1.features[:, 0], *real_2.features[:, 0]]) == sorted(REAL[:, 0])
    between = exact(real_1, fake_2) + exact(fake_1, real_2)
    within = exact(real_1, real_2) + exact(fake_1, fake_2)
    found = [
        FeatureMoversDistance(debiased=True)(REAL, FAKE + 1),
        FeatureMoversLoss(cost="cosine")(REAL, FAKE + 1),
        FeatureCritic(SAME(), debiased=True)((REAL, FAKE + 1)),
        FeatureCritic(SAME(), IPOT(0.1, 100, tolerance=None), debiased=True)((REAL, FAKE + 1)),
    ]
    np.testing.assert_allclose(found, (between - within) / 2, atol=0.01 * between / 2)


def test_samples_of_one_distribution_have_no_distance_and_no_pull_under_xla():
    """The batches are of an odd size, and have two clusters."""
    rng = np.random.default_rng(0)
    shape = (2, 400, 7)
    real, fake = rng.normal(size=(*shape, 4)) + 4 * rng.integers(2, size=(*shape, 1)) - 2

    def in_standard_errors(debiased):
        distance = FeatureMoversDistance(cost="euclidean", debiased=debiased)

        def measure(real, fake):
            with tf.GradientTape() as tape:
                tape.watch(fake)
                values = distance(real, fake)
            return values, tf.reduce_sum(tape.gradient(values, fake) * fake, [1, 2])

        compiled = tf.function(measure, jit_compile=True, autograph=False)
        results = np.array(compiled(real.astype("float32"), fake.astype("float32")))
        return np.abs(results.mean(1)) / results.std(1) * 400**0.5

    assert (in_standard_errors(True) < 3).all()
    assert (in_standard_errors(False) > 20).all()


def test_padding_is_in_neither_half_and_a_lone_point_gives_no_gradient():
    distance = FeatureMoversDistance(cost="euclidean", debiased=True)
    padded = np.concatenate([FAKE[:7], np.full((2, 4), np.nan, np.float32)])
    found = distance(REAL, padded, fake_mask=np.arange(9) < 7)
    assert float(found) == pytest.approx(float(distance(REAL, FAKE[:7])), abs=0.02)

    def first_only(real, fake):
        return distance(real, fake, real_mask=np.arange(9) < 1, fake_mask=np.arange(9) < 1)

    value, gradients = value_and_gradients(first_only, REAL, FAKE)
    assert value == pytest.approx(np.linalg.norm(REAL[0] - FAKE[0]), rel=1e-5)
    assert not gradients.any()


def test_a_critics_sample_costs_are_the_slopes_of_its_debiased_distance():
    debiased = FeatureCritic(SAME(), IPOT(tolerance=1e-5), debiased=True)
    real, fake = REAL.astype(float), FAKE.astype(float)
    costs, _ = debiased.sample_costs(real, fake)
    nudged = 1 + 1e-2 * np.concatenate([np.eye(9), -np.eye(9)])
    up, down = np.split(debiased.distance(real, fake, fake_weights=nudged).numpy(), 2)
    np.testing.assert_allclose(costs, 9 * (up - down) / 2e-2, atol=0.02)
    assert np.ptp(costs) > 0.2
