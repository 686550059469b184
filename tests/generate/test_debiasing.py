"""FM-GAN's estimator, on a generator with so few sentences that they can all be listed."""

import keras
import numpy as np
import ot
import pytest
import tensorflow as tf

from fm_gan_tf.generate.history import slopes
from fm_gan_tf.models import FeatureCritic
from fm_gan_tf.nn.word_sum import WordSum
from fm_gan_tf.ot import IPOT, FeatureMoversDistance

EPSILON = 0.3
CRITIC = FeatureCritic(keras.layers.Identity(), IPOT(EPSILON, 1, 30, tolerance=None))
SENTENCES = np.array([[a, b] for a in (3, 4, 5) for b in (3, 4, 5) if a <= b], np.int32)
EMBEDDING = np.random.default_rng(0).normal(size=(6, 4)).astype(np.float32)
FEATURES = WordSum.of(EMBEDDING, np.array([3, 3, 4, 5]))(SENTENCES).numpy()
COST = ot.dist(FEATURES.astype(float), metric="cosine")
REAL = np.array([8, 4, 3, 2, 2, 1]) / 20


def entropic(first, second):
    plan = ot.sinkhorn(first, second, COST, EPSILON, stopThr=1e-13)
    return np.sum(plan * (COST + EPSILON * np.log(plan / np.outer(first, second))))


def test_the_slopes_are_those_of_the_exact_debiased_distance():
    """Each batch holds every sentence in just its share, so there is no sampling noise."""
    model = np.array([2, 6, 1, 5, 3, 3]) / 20
    real, fake = (np.repeat(range(6), np.round(20 * x).astype(int)) for x in (REAL, model))
    costs, _ = slopes(CRITIC, *(tf.constant(FEATURES[x]) for x in (real, fake, fake)))
    estimate = (costs.numpy() - costs.numpy().mean()) @ np.eye(6)[fake] / len(fake)

    def distance(logits):
        chances = np.exp(logits) / np.exp(logits).sum()
        return entropic(REAL, chances) - entropic(chances, chances) / 2

    nudged = ([distance(np.log(model) + sign * x) for x in 1e-4 * np.eye(6)] for sign in (1, -1))
    np.testing.assert_allclose(estimate, np.subtract(*nudged) / 2e-4, atol=1e-4)
    assert np.abs(estimate).max() > 0.02


def test_a_generator_that_matches_the_data_is_left_where_it_is():
    """On batches of four, the plain distance would move it toward the typical sentences."""
    real, fake, past = np.random.default_rng(0).choice(6, (3, 6000, 4), p=REAL)

    @tf.function(autograph=False)
    def both(batches):
        return tf.stack([slopes(CRITIC, *batches[:n])[0] for n in (3, 2)])

    batches = [tf.constant(FEATURES[x]) for x in (real, fake, past)]
    costs = tf.function(lambda: tf.map_fn(both, batches, fn_output_signature=tf.float32))().numpy()
    gradients = np.einsum("bkn,bns->kbs", costs - costs.mean(-1, keepdims=True), np.eye(6)[fake])
    debiased, plain = np.abs(gradients.mean(1) / gradients.std(1) * 6000**0.5).max(1)
    assert debiased < 3.5 and plain > 7  # in standard errors


def test_the_layer_is_debiased_as_the_critic_is():
    real, fake = FEATURES[:4], FEATURES[2:]
    layer = FeatureMoversDistance(EPSILON, 1, 30, tolerance=None, debiased=True)
    critic = FeatureCritic(CRITIC.extractor, CRITIC.ipot, debiased=True)
    assert float(layer(real, fake)) == pytest.approx(float(critic((real, fake))), abs=1e-6)
    assert float(layer(real, real)) == 0 and layer.get_config()["debiased"]
