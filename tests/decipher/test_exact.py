"""The recipe whose generator trains by a converged plan."""

import numpy as np
import ot
import pytest
import scipy.spatial
import tensorflow as tf

from fm_gan_tf.decipher.networks.grid import Tables
from fm_gan_tf.decipher.recipes.grid_exact import largest_divisor, pool
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.ot.points import Points
from fm_gan_tf.runs.migrations.decipher import to_format_3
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
    real, fake = directions.reshape(2, 64, 32, -1).mean(2)
    fake = Points(tf.constant(fake), None)
    real_1, real_2 = Points(tf.constant(real), None).halves(fake.fingerprint())
    fake_1, fake_2 = fake.halves(fake.fingerprint())

    def exact(left, right):
        cost = scipy.spatial.distance.cdist(left.features, right.features, "cosine")
        return ot.emd2([], [], cost)

    between = (exact(real_1, fake_2) + exact(fake_1, real_2)) / 2
    within = (exact(real_1, real_2) + exact(fake_1, fake_2)) / 2
    assert abs(between - within) > 0.02 * between
    assert float(logs["fmd/plain"]) == pytest.approx(between - within, abs=0.005 * between)
    loss = float(logs["cycle_gan/generator_loss_X"])
    assert loss == pytest.approx(3 / 32 * float(logs["fmd/plain"]))


@pytest.mark.usefixtures("few_steps")
def test_counts_rule_out_wrong_readings_and_hardly_ever_the_true_key(train):
    trainer, _ = train(TINY, "--cipher=shift --shift_amount=3 --train_steps=0")
    ruled_out = trainer.objective.grid.frequency_mismatch(tf.range(6)).numpy()
    symbols = np.arange(ruled_out.shape[1])
    assert ruled_out[:, symbols, (symbols + 3) % len(symbols)].mean() < 0.02
    assert ruled_out.mean() > 0.25


def test_a_certain_reading_that_is_ruled_out_still_has_a_gradient():
    logits = tf.Variable([[[8.0, 0.0]]])
    with tf.GradientTape() as tape:
        tables = Tables(None, tf.nn.log_softmax(logits), tf.ones([1, 1, 1]), None)
        loss = tables.unlikelihood(tf.constant([[[1.0, 0.0]]]))
    np.testing.assert_allclose(tape.gradient(loss, logits), [[[1, -1]]], atol=0.05)


def test_bags_fit_any_batch_and_every_window_counts_alike():
    assert [largest_divisor(batch, 32) for batch in (2048, 100, 7, 37)] == [32, 25, 7, 1]
    features = tf.constant([[100.0, 0], [0, 1], [0, -2], [0, -3]])
    np.testing.assert_allclose(pool(features, 2), [[0.5, 0.5], [0, -1]], atol=1e-6)


def test_a_stored_run_keeps_its_smooth_plan(config_of, stored):
    stored("decipher_grid", version=2)
    config = config_of("--task=decipher --output_dir=decipher_grid")
    assert config.recipe.name == "grid"
    assert config.stored.settings["plan"] == "smooth"


def test_an_earlier_run_of_the_discriminator_on_windows_keeps_its_smooth_plan():
    settings = {"generator": "ciphergan", "critic": "ciphergan", "window_length": 8}
    to_format_3({"method": "fm_gan", "settings": settings})
    assert settings["plan"] == "smooth"
