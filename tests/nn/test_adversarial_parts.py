import itertools

import keras
import numpy as np
import ot
import pytest
import tensorflow as tf

from fm_gan_tf.data.vocabulary import END
from fm_gan_tf.models.critics import FeatureCritic, SinkhornCritic
from fm_gan_tf.models.language_model import LstmModel
from fm_gan_tf.models.leaked_model import LeakedModel
from fm_gan_tf.nn import reinforce, relaxations
from fm_gan_tf.nn.likelihood import surprisal
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.sampler import Decoding, sample
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.ot import IPOT

RNG = np.random.default_rng(0)


def test_reinforce_is_unbiased_by_exact_enumeration():
    model = LstmModel(5, 4)
    endings = [
        [*words, END, 0, 0][:3] for n in range(3) for words in itertools.product((3, 4), repeat=n)
    ]
    ids = tf.constant([*endings, *itertools.product((3, 4), repeat=3)])
    rewards_of, baselines_of = RNG.normal(size=(2, 5, 5, 3)).astype(np.float32)
    previous, times = np.pad(ids, [[0, 0], [1, 0]])[:, :-1], np.arange(3)
    rewards = tf.constant(rewards_of[previous, ids, times] * (ids.numpy() > 0))
    with tf.GradientTape(persistent=True) as tape:
        nats = surprisal(model.teacher_forced(ids), ids)
        chances = tf.exp(-tf.reduce_sum(nats, -1))
        exact = -tf.reduce_sum(chances * tf.reduce_sum(rewards, -1))
        values, baselines = reinforce.returns(rewards, 1.0), baselines_of[previous, 0, times]
        estimate = tf.reduce_sum(chances.numpy() * reinforce.policy_loss(nats, values, baselines))
    assert chances.numpy().sum() == pytest.approx(1)
    for weight in model.weights:
        ours, truth = (tf.convert_to_tensor(tape.gradient(x, weight)) for x in (estimate, exact))
        assert np.abs(truth).max() > 1e-5
        np.testing.assert_allclose(ours, truth, atol=1e-6)


def test_returns_are_discounted():
    np.testing.assert_allclose(reinforce.returns(tf.constant([[1.0, 2, 4]]), 0.5), [[3, 4, 4]])


@pytest.mark.parametrize("activation", ["gated", "relu", "tanh"])
def test_critic_sees_nothing_after_the_end(activation):
    cnn, vectors = TextCnn(4, 3, activation), tf.constant(RNG.normal(size=(1, 7, 4)), tf.float32)
    masked = cnn((vectors, tf.constant([[1.0, 1, 1, 0, 0, 0, 0]])))
    np.testing.assert_allclose(masked, cnn((vectors[:, :3], tf.ones([1, 3]))), atol=1e-6)


def test_cold_soft_argmax_is_greedy_decoding_and_masked_like_real_text():
    model, latent = LstmModel(6, 8, latent_size=3), 5 * Rng(0).normal([40, 3])
    ids = sample(model.step, model.begin(40, latent), tf.zeros([40, 5]), Decoding(0.0))
    hard = relaxations.embed_tokens(model.words, ids)
    memory = model.begin(40, latent)
    soft = relaxations.soft_argmax(model.words, model.advance, memory, (40, 5), 1e-7).embedded
    np.testing.assert_array_equal(soft.present, hard.present)
    inside = hard.present.numpy() > 0
    np.testing.assert_allclose(
        soft.vectors.numpy()[inside], hard.vectors.numpy()[inside], atol=1e-5
    )


def test_sinkhorn_is_pots():
    real, fake = RNG.normal(size=(6, 3)), RNG.normal(size=(9, 3))
    expected = ot.sinkhorn2(ot.unif(6), ot.unif(9), ot.dist(real, fake, "cosine"), 0.2)
    ours = SinkhornCritic(keras.layers.Identity(), 0.2, 200)((real, fake))
    assert float(ours) == pytest.approx(expected, abs=1e-6)


def test_debiased_fmd_is_pots_sinkhorn_divergence():
    def smooth(x, y):  # one step of IPOT, with its inner loop converged, is an entropic plan
        return ot.sinkhorn2(ot.unif(len(x)), ot.unif(len(y)), ot.dist(x, y, "cosine"), 0.5)

    real, fake = np.random.default_rng(1).normal(size=(2, 8, 3)).astype(np.float32)
    ipot = IPOT(0.5, 1, inner_iterations=15, tolerance=None)
    critic = FeatureCritic(keras.layers.Identity(), ipot, debiased=True)
    expected = smooth(real, fake) - (smooth(real, real) + smooth(fake, fake)) / 2
    assert float(critic((real, fake))) == pytest.approx(expected, abs=1e-5)
    assert float(critic((real, real))) == pytest.approx(0, abs=1e-6)


def test_leaked_model_samples_as_it_scores():
    model, ids = LeakedModel(9, 5, 1), tf.constant([[4, 8, END]])
    model.leak.kernel.assign(RNG.normal(size=(5, 5)) * 9)
    whole, memory = model.teacher_forced(ids), model.begin(1)
    for time, last in enumerate([END, 4, 8]):
        logits, memory = model.step(tf.constant([last]), memory)
        np.testing.assert_allclose(logits, whole[:, time], atol=1e-5)


def test_fmd_teaches_a_sentence_through_straight_through_tokens():
    model, real = LstmModel(8, 16, ends=False), tf.constant([[5, 3, 7]] * 16)
    critic = FeatureCritic(keras.layers.Flatten(), IPOT(iterations=50, tolerance=None))
    optimizer = keras.optimizers.Adam(0.005)
    layers = model.lstms[0].weights  # the embedding stays, so that words keep their meaning

    def draw(step):
        return sample(model.step, model.begin(16), Rng(0, step).uniform([16, 3]), Decoding())

    @tf.function(autograph=False)
    def train(step):
        ids = draw(step)
        with tf.GradientTape() as tape:
            logits = model.teacher_forced(ids)
            fake = relaxations.straight_through_tokens(model.words, ids, logits)
            loss = critic((relaxations.embed_tokens(model.words, real).vectors, fake.vectors))
        optimizer.apply(tape.gradient(loss, layers), layers)

    model.words.embedding.assign(2 * np.eye(8, 16))
    assert np.mean(draw(0) == real) < 0.5
    for step in range(300):
        train(tf.constant(step))
    assert np.mean(draw(300) == real) > 0.8
