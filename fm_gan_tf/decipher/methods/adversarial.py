"""What FM-GAN and CipherGAN share as objectives: players, schedules, data and evaluation."""

from collections.abc import Callable, Mapping
from typing import Any

import tensorflow as tf

from fm_gan_tf.decipher.networks.base import Generators, Networks
from fm_gan_tf.decipher.settings import GanSettings
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.log import Log
from fm_gan_tf.training.objective import Objective, Player, critic_optimizer
from fm_gan_tf.training.settings import OptimizerSettings

# Scores the generators on held-out text. It keeps that text out of the objective's reach.
Monitor = Callable[[Generators, int, Log], dict[str, float]]


def rate_factor(settings: GanSettings, clock: Clock) -> Any:
    """CipherGAN's learning-rate schedules, as a share of the full rate."""
    step = clock.paced
    if settings.lr_scheme == "constant":
        return 1.0
    if settings.lr_scheme == "warmup_constant":
        return 0.01 ** tf.maximum(1.0 - step / settings.warmup_steps, 0.0)
    steps = settings.loop.train_steps
    start = {"lin": 0, "delay_lin": settings.decay_start, "half_lin": steps // 2}[
        settings.lr_scheme
    ]
    return 1.0 - tf.maximum(step - start, 0.0) / max(steps - start, 1)


class Adversarial(Objective):
    evaluates_ends = True

    def __init__(
        self, networks: Networks, settings: GanSettings, seed: int, monitor: Monitor
    ) -> None:
        self.generators, self.text, self.critics = networks
        self.settings, self.own, self._seed, self._monitor = settings, settings.own, seed, monitor
        self.state = {**self.critics.head_weights, **self.generators.state}
        of_critics = critic_optimizer(settings.optimizer, settings.critic)
        self.players = {
            "generators": self._player(self.generators.weights, settings.optimizer),
            "critics": self._player(self.critic_weights(), of_critics),
        }
        self.prepare()

    def critic_weights(self) -> Mapping[str, Any]:
        return self.critics.weights

    def prepare(self) -> None:
        """Sets `updates`, and makes whatever they need."""
        raise NotImplementedError

    def _player(self, weights: Mapping[str, Any], adam: OptimizerSettings) -> Player:
        return Player.of(
            weights,
            adam,
            learning_rate=lambda t: adam.learning_rate * rate_factor(self.settings, t),
        )

    def batches(self, first: int) -> tf.data.Dataset:
        return self.text.dataset(self.settings.optimizer.batch_size, self._seed, first)

    def evaluate(self, step: int, summaries: Log) -> dict[str, float]:
        rate = self.players["generators"].rate_at(
            Clock(tf.constant(step), self.settings.loop.train_steps)
        )
        summaries.scalars({"cycle_gan/lr": rate}, step)
        return self._monitor(self.generators, step, summaries)

    def before_checkpoint(self) -> None:
        self.generators.before_checkpoint()
