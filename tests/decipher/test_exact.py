"""The recipe whose generator trains by a converged plan."""

import numpy as np
import ot
import pytest
import scipy.spatial
import tensorflow as tf

from fm_gan_tf.decipher.recipes.grid_exact import largest_divisor, pool
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.training.clock import Clock

TINY = (
    "--flagfile=decipher_exact --vocab_size=30 --percentage_training=0.1 --period=3 "
    "--network_length=8 --hidden_size=8 --generator_filters=4 --residual_blocks=0"
)


@pytest.mark.usefixtures("few_steps")
def test_the_generators_loss_is_the_exact_transport_cost_between_bags(train):
    trainer, _ = train(TINY, "--train_steps=2 --frequency_weight=0 --adversarial_weight=3")
    objective = trainer.objective
    batch = next(iter(objective.batches(2)))
    _, logs = objective.update(batch, Rng(0), Clock(tf.constant(1), 2))

    _, *windows = objective.decipher(batch, Rng(0))
    directions = windows / np.linalg.norm(windows, axis=-1, keepdims=True)
    real, fake = directions.reshape(2, 64, 32, -1).sum(2)
    exact = ot.emd2([], [], scipy.spatial.distance.cdist(real, fake, "cosine"))
    assert float(logs["fmd/plain"]) == pytest.approx(exact, rel=0.01)
    assert float(logs["cycle_gan/generator_loss_X"]) == pytest.approx(3 / 32 * exact, rel=0.01)


def test_bags_fit_any_batch_and_every_window_counts_alike():
    assert [largest_divisor(batch, 32) for batch in (2048, 100, 7, 37)] == [32, 25, 7, 1]
    features = tf.constant([[100.0, 0], [0, 1], [0, -2], [0, -3]])
    np.testing.assert_allclose(pool(features, 2), [[0.5, 0.5], [0, -1]], atol=1e-6)


def test_a_stored_run_keeps_its_smooth_plan(config_of, stored):
    stored("decipher_grid", version=2)
    config = config_of("--task=decipher --output_dir=decipher_grid")
    assert config.recipe.name == "grid"
    assert config.stored.settings["plan"] == "smooth"
