"""Both generators against critics of their own: FM-GAN's Eq. 11 and 12, or CipherGAN's objective.

These train the table, and CipherGAN's networks on whole sentences.
"""

import functools
from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.methods.adversarial import Adversarial
from fm_gan_tf.decipher.networks.base import Critics, RoundTrip
from fm_gan_tf.decipher.settings import CipherGanSettings, FmdSettings
from fm_gan_tf.models.critics import FeatureCritic
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.replicas import gather
from fm_gan_tf.ot import IPOT
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Tensors


def feature_critics(critics: Critics, settings: FmdSettings) -> dict[Side, FeatureCritic]:
    return {
        side: FeatureCritic(
            extractor, IPOT(*settings.transport.arguments), settings.block_size, settings.debiased
        )
        for side, extractor in critics.extractors.items()
    }


class FmGan(Adversarial):
    """The extractors maximise FMD alone: Eq. 11 would grow without bound with their scale."""

    own: FmdSettings

    def prepare(self) -> None:
        self._fmd, steps = (
            feature_critics(self.critics, self.own),
            self.settings.critic.critic_steps,
        )
        self.updates = [*[self._critic_update] * steps, self._generator_update]

    def _features(self, side: Side, text: Any, rng: Rng) -> tf.Tensor:
        embedded = self.critics.embed(side, text)
        return self._fmd[side].features(embedded, **self.critics.arguments(rng))

    def _distance(
        self, side: Side, real: tf.Tensor, fake: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """One term of Eq. 12, and its marginal error."""
        _, logs = self._fmd[side].compare(*self._fmd[side].whole_batch(real, fake))
        return logs["fmd"], logs["marginal_error"]

    def _critic_update(self, batch: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        losses = {}
        for side, trip in self.text.round_trip(batch, rng).items():
            fake = self.text.recall(self.text.snapshot(trip.fake))
            distance, _ = self._distance(
                side,
                self._features(side, trip.real, rng.named(f"real/{side}")),
                self._features(side, fake, rng.named(f"fake/{side}")),
            )
            losses[f"cycle_gan/discriminator_loss_{side.letter}"] = -distance
        total = sum(losses.values())
        return {"critics": total}, losses | {"cycle_gan/embedding_loss": total}

    def _generator_update(self, batch: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        distances, cycle, logs = {}, 0.0, {}
        for side, trip in self.text.round_trip(batch, rng).items():
            # The same dropout for both, or a perfect cycle would still have a loss.
            real, cycled = (
                self._features(side, text, rng.named(f"real/{side}"))
                for text in (trip.real, trip.cycled)
            )
            fake = self._features(side, trip.fake, rng.named(f"fake/{side}"))
            distances[side], logs[f"marginal_error/{side}"] = self._distance(side, real, fake)
            error = tf.reduce_mean(tf.abs(cycled - real))  # Eq. 11, for each feature
            cycle += error
            logs |= {f"fmd/{side}": distances[side], f"cycle_gan/{side.letter}_reconstr_err": error}
        weighted_cycle = self.settings.cycle_weight * cycle
        for side, distance in distances.items():
            loss = self.own.adversarial_weight * distance + weighted_cycle
            logs[f"cycle_gan/generator_loss_{side.letter}"] = loss
        total = self.own.adversarial_weight * sum(distances.values()) + weighted_cycle
        return {"generators": total}, logs | {"loss/cycle": cycle}


def squared_error(scores: tf.Tensor, target: float) -> tf.Tensor:
    return tf.reduce_mean(tf.square(scores - target))


def gradient_penalty(
    critics: Critics,
    side: Side,
    real: tf.Tensor,
    fake: tf.Tensor,
    settings: CipherGanSettings,
    rng: Rng,
) -> tf.Tensor:
    """At points between embedded real and generated text."""
    between = real + rng.named("share").uniform([real.shape[0], 1, 1]) * (fake - real)
    with tf.GradientTape() as tape:
        tape.watch(between)
        scores = critics.score(side, between, rng)
    squares = tf.reduce_sum(tf.square(tape.gradient(scores, between)), [1, 2])
    if settings.penalty_norm == "batch":
        norms = tf.reduce_sum(gather(squares)) / 2
    else:
        norms = tf.sqrt(squares + 1e-12)
    return settings.gradient_penalty * squared_error(norms, 1.0)


class CipherGan(Adversarial):
    """Least squares with a history pool, a gradient penalty and a one-hot cycle loss."""

    own: CipherGanSettings

    def critic_weights(self) -> Mapping[str, Any]:
        return {**self.critics.weights, **self.critics.head_weights}

    def prepare(self) -> None:
        shape = (self.own.pool_size, *self.text.snapshot_shape)
        self._pools = {side: tf.Variable(tf.zeros(shape), trainable=False) for side in Side}
        self.state = {**self.state, **{f"pool/{side}": pool for side, pool in self._pools.items()}}
        critics_only = functools.partial(self._update, players=("critics",))
        self.updates = [*[critics_only] * (self.settings.critic.critic_steps - 1), self._update]

    def _score(self, side: Side, text: Any, rng: Rng) -> tf.Tensor:
        return self.critics.score(side, self.critics.embed(side, text), rng)

    def _discriminator_loss(
        self, side: Side, trip: RoundTrip, rng: Rng
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The loss, and the penalty that is part of it. Moves the pool on by this batch."""
        pool = self._pools[side]
        snapshot, past = self.text.snapshot(trip.fake), tf.identity(pool)
        pool.assign(tf.concat([gather(snapshot), past], 0)[: self.own.pool_size])
        real_scores = self._score(side, trip.real, rng.named("real"))
        past_scores = self._score(side, self.text.recall(past), rng.named("past").shared())
        real, fake = (self.critics.embed(side, x) for x in (trip.real, self.text.recall(snapshot)))
        penalty = gradient_penalty(self.critics, side, real, fake, self.own, rng)
        least_squares = (squared_error(real_scores, 1.0) + squared_error(past_scores, 0.0)) / 2
        return least_squares + penalty, penalty

    def _update(
        self, batch: Any, rng: Rng, players: tuple[str, ...] = ("generators", "critics")
    ) -> tuple[Tensors, Tensors]:
        fooling, cycle, discriminating, logs = {}, 0.0, 0.0, {}
        for side, trip in self.text.round_trip(batch, rng).items():
            scores = self._score(side, trip.fake, rng.named(f"fake/{side}"))
            fooling[side] = squared_error(scores, 1.0)
            gaps = self.text.cycle_errors(trip)
            distances = tf.abs(gaps) if self.own.cycle_norm == "l1" else tf.square(gaps)
            error = tf.reduce_mean(tf.reduce_sum(distances, -1))
            loss, penalty = self._discriminator_loss(side, trip, rng.named(f"critic/{side}"))
            cycle, discriminating = cycle + error, discriminating + loss
            logs[f"cycle_gan/{side.letter}_reconstr_err"] = error
            logs[f"cycle_gan/discriminator_loss_{side.letter}"] = loss
            logs[f"cycle_gan/discriminators/{side.letter}_wass_penalty"] = penalty
        weighted_cycle = self.settings.cycle_weight * cycle
        for side, loss in fooling.items():
            logs[f"cycle_gan/generator_loss_{side.letter}"] = loss + weighted_cycle
        # Of the critics' weights, only an embedding that the generators share feels the cycle.
        losses = {
            "generators": sum(fooling.values()) + weighted_cycle,
            "critics": discriminating + weighted_cycle,
        }
        logs |= {"cycle_gan/embedding_loss": losses["critics"], "loss/cycle": cycle}
        return {player: losses[player] for player in players}, logs
