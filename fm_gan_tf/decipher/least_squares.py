"""The parts of CipherGAN's objective (Gomez et al. 2018)."""

import tensorflow as tf

from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.networks.base import Batches, Critics, RoundTrip
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.replicas import gather

REAL = 1.0  # The scores that a discriminator aims for.
FAKE = 0.0


def squared_error(scores: tf.Tensor, target: float) -> tf.Tensor:
    return tf.reduce_mean(tf.square(scores - target))


def discriminator_error(real_scores: tf.Tensor, fake_scores: tf.Tensor) -> tf.Tensor:
    return (squared_error(real_scores, REAL) + squared_error(fake_scores, FAKE)) / 2


def cycle_error(gaps: tf.Tensor, norm: str) -> tf.Tensor:
    """`gaps` are real minus cycled distributions, [batch, positions, symbols]."""
    distances = tf.abs(gaps) if norm == "l1" else tf.square(gaps)
    return tf.reduce_mean(tf.reduce_sum(distances, -1))


def gradient_penalty(
    critics: Critics, side: Side, real: tf.Tensor, fake: tf.Tensor, norm: str, rng: Rng
) -> tf.Tensor:
    """How far the gradient's norm is from 1, at points between embedded real and generated text.

    The `norm` is each "sentence"'s own, or half of the whole "batch"'s squared norm.
    """
    shares = rng.named("share").uniform([real.shape[0], 1, 1])
    between = real + shares * (fake - real)
    with tf.GradientTape() as tape:
        tape.watch(between)
        scores = critics.score(side, between, rng)
    squares = tf.reduce_sum(tf.square(tape.gradient(scores, between)), [1, 2])
    if norm == "batch":
        return squared_error(tf.reduce_sum(gather(squares)) / 2, 1.0)
    return squared_error(tf.sqrt(squares + 1e-12), 1.0)


class Discriminators:
    """Both sides' discriminators, each with a pool of its generator's past outputs."""

    def __init__(self, critics: Critics, text: Batches, pool_size: int, penalty_norm: str) -> None:
        self._critics = critics
        self._text = text
        self._penalty_norm = penalty_norm
        shape = (pool_size, *text.snapshot_shape)
        self._pools = {side: tf.Variable(tf.zeros(shape), trainable=False) for side in Side}
        self.state = {f"pool/{side}": pool for side, pool in self._pools.items()}

    def score(self, side: Side, text: object, rng: Rng) -> tf.Tensor:
        return self._critics.score(side, self._critics.embed(side, text), rng)

    def losses(self, side: Side, trip: RoundTrip, rng: Rng) -> tuple[tf.Tensor, tf.Tensor]:
        """The error on real text and on the pool, and the gradient penalty.

        This batch's outputs then enter the pool, and the oldest leave.
        """
        pool = self._pools[side]
        snapshot = self._text.snapshot(trip.fake)
        past = tf.identity(pool)
        pool.assign(tf.concat([gather(snapshot), past], 0)[: pool.shape[0]])
        real_scores = self.score(side, trip.real, rng.named("real"))
        past_scores = self.score(side, self._text.recall(past), rng.named("past").shared())
        real = self._critics.embed(side, trip.real)
        fake = self._critics.embed(side, self._text.recall(snapshot))
        penalty = gradient_penalty(self._critics, side, real, fake, self._penalty_norm, rng)
        return discriminator_error(real_scores, past_scores), penalty
