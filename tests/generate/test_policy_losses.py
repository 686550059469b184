"""Each method's loss against a value worked by hand, or against an exact sum over sentences."""

import itertools
import math

import numpy as np
import pytest
import scipy.spatial
import tensorflow as tf

from fm_gan_tf.data.vocabulary import END, FIRST_WORD
from fm_gan_tf.generate.policy import batch_baseline, rolled_out
from fm_gan_tf.generate.recipes import cot, irl, leakgan, rankgan
from fm_gan_tf.models import HierarchicalModel, LstmModel
from fm_gan_tf.nn import reinforce
from fm_gan_tf.nn.critic_losses import mmd_witness, squared_mmd
from fm_gan_tf.nn.likelihood import surprisal
from fm_gan_tf.nn.random import Rng

RNG = np.random.default_rng(0)


def floats(values):
    return tf.constant(values, tf.float32)


def test_maligan_weights_samples_by_the_discriminators_odds():
    verdicts = np.array([0.2, 0.5, 0.8])  # odds of 1/4, 1 and 4
    weights = reinforce.importance_weights(floats(np.log(verdicts / (1 - verdicts))))
    np.testing.assert_allclose(weights / 3, [1 / 21, 4 / 21, 16 / 21], rtol=1e-6)
    np.testing.assert_allclose(reinforce.importance_weights(floats([900, 900])), 1, rtol=1e-4)


def test_rankgan_ranks_by_cosines_with_each_reference():
    east, north, west = [3, 0], [0, 2], [-1, 0]
    gamma = math.log(2)  # so cosines of 1, 0 and -1 weigh 2, 1 and 1/2
    rank = rankgan.log_rank(floats([east]), floats([east, north]), floats([north, west]), gamma)
    assert np.exp(rank) == pytest.approx([(2 / 3.5 + 1 / 4) / 2])
    loss = rankgan.ranker_loss(floats([east]), floats([east]), floats([west]), gamma)
    assert float(loss) == pytest.approx(math.log(0.2) - math.log(0.8))


def test_irl_reward_has_the_gradient_of_the_exact_likelihood():
    rewards = tf.Variable(np.log([1, 2, 5], dtype=np.float32))  # of the only three sentences
    drawn, chances = [0, 0, 1, 2], np.array([0.5, 0.25, 0.25])
    with tf.GradientTape() as tape:
        fake = tf.gather(rewards * 1, drawn)
        loss = irl.reward_loss(rewards[1:2], fake, floats(-np.log(chances[drawn])))
    np.testing.assert_allclose(tape.gradient(loss, rewards), [1 / 8, 2 / 8 - 1, 5 / 8], atol=1e-6)


def test_irl_generator_has_the_gradient_of_reward_plus_entropy():
    sentences = np.array(list(itertools.product((0, 1), repeat=2)))
    logits = tf.Variable(floats(RNG.normal(size=(3, 2))))  # at the start, and after each word
    states = np.stack([np.zeros(4, int), 1 + sentences[:, 0]], -1)
    rewards = floats(RNG.normal(size=(3, 2))[states, sentences])
    with tf.GradientTape(persistent=True) as tape:
        nats = -tf.gather_nd(tf.nn.log_softmax(logits), np.stack([states, sentences], -1))
        chances = tf.exp(-tf.reduce_sum(nats, -1))
        objective = tf.reduce_sum(chances[:, None] * (rewards + 0.7 * nats))
        losses = reinforce.policy_loss(nats, irl.soft_returns(rewards, nats, 0.7), 0.0)
        expected_loss = tf.reduce_sum(tf.stop_gradient(chances) * losses)
    found, exact = (tape.gradient(x, logits) for x in (expected_loss, objective))
    np.testing.assert_allclose(found, -exact, atol=1e-6)


def test_cot_sums_the_divergence_from_the_mediator_over_words_and_the_end():
    own, mediator = (floats(np.log([[x] * 3])) for x in ([0.5, 0.5], [0.25, 0.75]))
    loss = cot.generator_loss(own, mediator, tf.constant([[FIRST_WORD, END, 0]]))
    assert loss.numpy() == pytest.approx([2 * (math.log(2) + math.log(2 / 3)) / 2], rel=1e-5)


def test_leakgan_rescales_values_by_their_rank_at_each_place():
    rescaled = leakgan.rescaled(floats([[1e-9, 0.9], [3e-9, 0.1], [2e-9, 0.5], [0, 0.7]]))
    ranks = np.array([[3, 1], [1, 4], [2, 3], [4, 2]])
    np.testing.assert_allclose(rescaled, 1 / (1 + np.exp(3 * ranks - 6)), rtol=1e-5)


def test_leakgan_rewards_moves_along_the_goals():
    features = floats([[[0, 0], [3, 0], [3, 4]]])
    goals = floats([[[1, 0], [0, 1], [1, 0]]])
    np.testing.assert_allclose(leakgan.goal_agreement(features, goals), [[3 / 5, 1]], rtol=1e-6)
    rewards = leakgan.intrinsic_rewards(features, goals)
    np.testing.assert_allclose(rewards, [[1 / 4, (1 + 3 / 5) / 4]], rtol=1e-6)


def test_leakgan_starts_as_its_language_model_and_samples_as_it_scores():
    model, plain = HierarchicalModel(9, 5, goal_size=3), LstmModel(9, 5)
    plain.set_weights(model.get_weights()[: len(plain.weights)])
    ids = tf.constant([[END, 4, 8, 5, 5, 7, 6, 4]])
    np.testing.assert_array_equal(model(ids), plain(ids))
    model.embed_goal.kernel.assign(RNG.normal(size=model.embed_goal.kernel.shape) * 400)
    whole, memory = model(ids), model.begin(1)
    assert np.abs(whole - plain(ids)).max() > 0.01
    for time in range(ids.shape[1]):
        logits, memory = model.step(ids[:, time], memory)
        np.testing.assert_allclose(logits, whole[:, time], rtol=1e-4, atol=1e-5)


def test_rollouts_estimate_the_exact_value_of_each_prefix():
    model, ids = LstmModel(5, 4, ends=False), tf.constant([[3, 4, 3]])
    model.words.bias.assign([0, 0, 0, 0, 1.0])
    every = np.array(list(itertools.product((3, 4), repeat=3)), np.int32)
    chances = np.exp(
        -np.sum(surprisal(model.teacher_forced(tf.constant(every)), tf.constant(every)), -1)
    )

    def fours(rows):
        return tf.reduce_sum(tf.cast(rows == 4, tf.float32), -1, keepdims=True)

    sharing = [(every[:, :n] == ids.numpy()[0, :n]).all(1) for n in (1, 2, 3)]
    exact = [np.average((every[s] == 4).sum(1), weights=chances[s]) for s in sharing]
    np.testing.assert_allclose(
        rolled_out(model, 1.0, ids, fours, 4000, Rng(0))[0], exact, atol=0.03
    )


def test_the_mmd_witness_is_the_slope_of_the_loss_in_a_samples_mass():
    real, fake = np.random.default_rng(1).normal(size=(2, 5, 3))

    def kernel(left, right):
        costs = scipy.spatial.distance.cdist(left, right, "cosine")
        return np.mean([np.exp(-costs / width) for width in (0.03, 0.1, 0.3, 1)], 0)

    def loss(mass):
        return (
            kernel(real, real).mean()
            + mass @ kernel(fake, fake) @ mass
            - 2 * kernel(real, fake).mean(0) @ mass
        )

    even = np.full(5, 0.2)
    slopes = [(loss(even + nudge) - loss(even - nudge)) / 2e-5 for nudge in 1e-5 * np.eye(5)]
    assert float(squared_mmd(floats(real), floats(fake))) == pytest.approx(loss(even), abs=1e-5)
    np.testing.assert_allclose(mmd_witness(floats(real), floats(fake)), slopes, atol=1e-4)


def test_the_baseline_leaves_out_sentences_that_have_ended():
    ids = tf.constant([[4, END, 0, 0], [4, 5, END, 0]])
    np.testing.assert_array_equal(batch_baseline(floats([[1] * 4, [3] * 4]), ids), [2, 2, 3, 0])
