"""Models that are fitted by the default loss put out the distribution of their targets."""

import keras
import numpy as np
import pytest

from fm_gan_tf.ot import FeatureMoversLoss

SHARES = [0.5, 0.3, 0.2]


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def samples_after_fitting(layers, real, batch_size, steps, rate, loss):
    rng = np.random.default_rng(1)
    size = max(real.shape[1], 4)
    model = keras.Sequential([keras.Input((size,)), *layers, keras.layers.Dense(real.shape[1])])
    model.compile(keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(rate, steps)), loss)
    epochs = steps // -(-len(real) // batch_size)
    model.fit(rng.normal(size=(len(real), size)), real, batch_size, epochs, verbose=0)
    return model(rng.normal(size=(5000, size))).numpy()


@pytest.mark.parametrize(
    ("size", "batch_size", "count", "arguments"),
    [
        (16, 32, 1025, {"cost": "sqeuclidean", "debiased": True}),
        slow(1, 32, 1025, {}),
        slow(64, 32, 4097, {}),
        slow(2, 64, 1027, {}),
        slow(16, 32, 1026, {}),
        slow(16, 33, 1000, {}),
        slow(64, 256, 4000, {}),
    ],
)
def test_a_gaussian_is_learned_with_its_mean_and_spread(size, batch_size, count, arguments):
    """No count is a multiple of its batch size, and some leave a last batch of one point."""
    real = np.random.default_rng(0).normal(1, 1, (count, size))
    fake = samples_after_fitting([], real, batch_size, 800, 0.02, FeatureMoversLoss(**arguments))
    np.testing.assert_allclose(fake.mean(0), real.mean(0), atol=0.15)
    assert fake.std(0).mean() == pytest.approx(1, abs=0.1)
    np.testing.assert_allclose(fake.std(0), 1, atol=0.2)  # No feature stands in for another.


def test_the_loss_sees_size():
    real = np.random.default_rng(0).normal([40, 70], 3, (1024, 2))
    fake = samples_after_fitting([], real, 32, 600, 0.5, FeatureMoversLoss())
    np.testing.assert_allclose(fake.mean(0), [40, 70], atol=0.5)
    np.testing.assert_allclose(fake.std(0), 3, rtol=0.1)


@pytest.mark.parametrize(
    ("size", "batch_size"), [(2, 32), slow(1, 64), slow(16, 128), slow(64, 32), slow(64, 256)]
)
def test_a_mixture_is_learned_with_each_modes_share(size, batch_size):
    rng = np.random.default_rng(0)
    centres = 3 * rng.normal(size=(3, size)) + [[-6], [0], [6]] if size > 1 else [[-6], [0], [6]]
    centres = np.array(centres)
    real = centres[rng.choice(3, 4097, p=SHARES)] + 0.5 * rng.normal(size=(4097, size))
    layers = [keras.layers.Dense(64, "relu"), keras.layers.Dense(64, "relu")]
    fake = samples_after_fitting(layers, real, batch_size, 1500, 0.01, FeatureMoversLoss())
    modes = np.linalg.norm(fake[:, None] - centres, axis=-1).argmin(1)
    np.testing.assert_allclose(np.bincount(modes) / len(fake), SHARES, atol=0.05)
    assert np.sqrt(fake.var(0).sum() / real.var(0).sum()) == pytest.approx(1, abs=0.1)
    assert np.linalg.norm(fake.mean(0) - real.mean(0)) < 0.1 * np.sqrt(real.var(0).sum())
