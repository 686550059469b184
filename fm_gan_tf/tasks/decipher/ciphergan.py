"""CipherGAN's objective (Gomez et al. 2018), on either architecture."""

import functools
from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from fm_gan_tf.nn.noise import Noise
from fm_gan_tf.tasks.decipher.adversarial import Adversarial
from fm_gan_tf.tasks.decipher.architecture import Views
from fm_gan_tf.tasks.decipher.problem import Side
from fm_gan_tf.tasks.decipher.settings import CipherGanSettings
from fm_gan_tf.training.objective import Tensors, gather


def _squared_error(scores: tf.Tensor, target: float) -> tf.Tensor:
    return tf.reduce_mean(tf.square(scores - target))


class CipherGan(Adversarial):
    """Least squares with a history pool, a gradient penalty and a one-hot cycle loss."""

    description = "CipherGAN's least squares"
    settings: CipherGanSettings

    def critic_weights(self) -> Mapping[str, Any]:
        return {**self.architecture.extractor_weights, **self.architecture.head_weights}

    def prepare(self) -> None:
        shape = (self.settings.pool_size, *self.architecture.snapshot_shape)
        self._pools = {side: tf.Variable(tf.zeros(shape), trainable=False) for side in Side}
        self.state = {**self.state, **{f"pool/{side}": pool for side, pool in self._pools.items()}}
        critics_only = functools.partial(self._update, players=("critics",))
        self.updates = [*[critics_only] * (self.settings.critic_steps - 1), self._update]

    def _score(self, side: Side, text: Any, noise: Noise) -> tf.Tensor:
        return self.architecture.score(side, self.architecture.embed(side, text), noise)

    def _penalty(self, side: Side, real: Any, fake: Any, noise: Noise) -> tf.Tensor:
        real, fake = (self.architecture.embed(side, text) for text in (real, fake))
        between = real + noise.named("share").uniform([real.shape[0], 1, 1]) * (fake - real)
        with tf.GradientTape() as tape:
            tape.watch(between)
            scores = self.architecture.score(side, between, noise)
        squares = tf.reduce_sum(tf.square(tape.gradient(scores, between)), [1, 2])
        if self.settings.penalty_norm == "batch":
            norms = tf.reduce_sum(gather(squares)) / 2
        else:
            norms = tf.sqrt(squares + 1e-12)
        return self.settings.gradient_penalty * _squared_error(norms, 1.0)

    def _discriminator_loss(
        self, side: Side, views: Views, noise: Noise
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The loss, and the penalty that is part of it. Moves the pool on by this batch."""
        architecture, pool = self.architecture, self._pools[side]
        snapshot, past = architecture.snapshot(views.fake), tf.identity(pool)
        pool.assign(tf.concat([gather(snapshot), past], 0)[: self.settings.pool_size])
        real_scores = self._score(side, views.real, noise.named("real"))
        past_scores = self._score(side, architecture.recall(past), noise.named("past").shared())
        penalty = self._penalty(side, views.real, architecture.recall(snapshot), noise)
        least_squares = (_squared_error(real_scores, 1.0) + _squared_error(past_scores, 0.0)) / 2
        return least_squares + penalty, penalty

    def _update(
        self, batch: Any, noise: Noise, players: tuple[str, ...] = ("generators", "critics")
    ) -> tuple[Tensors, Tensors]:
        fooling, cycle, judging, logs = {}, 0.0, 0.0, {}
        for side, views in self.architecture.round_trip(batch, noise).items():
            scores = self._score(side, views.fake, noise.named(f"fake/{side}"))
            fooling[side] = _squared_error(scores, 1.0)
            gaps = self.architecture.one_hot_gaps(views)
            distances = tf.abs(gaps) if self.settings.cycle_norm == "l1" else tf.square(gaps)
            error = tf.reduce_mean(tf.reduce_sum(distances, -1))
            loss, penalty = self._discriminator_loss(side, views, noise.named(f"critic/{side}"))
            cycle, judging = cycle + error, judging + loss
            logs[f"cycle_gan/{side.letter}_reconstr_err"] = error
            logs[f"cycle_gan/discriminator_loss_{side.letter}"] = loss
            logs[f"cycle_gan/discriminators/{side.letter}_wass_penalty"] = penalty
        weighted_cycle = self.settings.cycle_weight * cycle
        for side, loss in fooling.items():
            logs[f"cycle_gan/generator_loss_{side.letter}"] = loss + weighted_cycle
        # Of the critics' weights, only an embedding that the generators share feels the cycle.
        losses = {
            "generators": sum(fooling.values()) + weighted_cycle,
            "critics": judging + weighted_cycle,
        }
        logs |= {"cycle_gan/embedding_loss": losses["critics"], "loss/cycle": cycle}
        return {player: losses[player] for player in players}, logs
