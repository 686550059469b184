"""What FM-GAN and CipherGAN share as objectives: players, schedules, data and evaluation."""

from collections.abc import Callable, Mapping
from typing import Any

import tensorflow as tf

from fm_gan_tf.tasks.decipher.methods.settings import GanSettings
from fm_gan_tf.tasks.decipher.networks.base import Generators, Networks
from fm_gan_tf.training.objective import Objective, Player
from fm_gan_tf.training.summaries import Summaries

# Scores the generators on held-out text. It keeps that text out of the objective's reach.
Monitor = Callable[[Generators, int, Summaries], dict[str, float]]


def rate_factor(settings: GanSettings, step: tf.Tensor) -> Any:
    """CipherGAN's learning-rate schedules, as a share of the full rate."""
    if settings.lr_scheme == "constant":
        return 1.0
    if settings.lr_scheme == "warmup_constant":
        return 0.01 ** tf.maximum(1.0 - step / settings.warmup_steps, 0.0)
    starts = {"lin": 0, "delay_lin": settings.decay_start, "half_lin": settings.train_steps // 2}
    start = starts[settings.lr_scheme]
    return 1.0 - tf.maximum(step - start, 0.0) / max(settings.train_steps - start, 1)


class Adversarial(Objective):
    description: str
    evaluates_ends = True

    def __init__(
        self, networks: Networks, settings: GanSettings, seed: int, monitor: Monitor
    ) -> None:
        self.generators, self.text, self.critics = networks
        self.settings, self._seed, self._monitor = settings, seed, monitor
        self.state = {**self.critics.head_weights, **self.generators.state}
        critic_rate = settings.critic_learning_rate or settings.learning_rate
        self.players = {
            "generators": self._player(
                self.generators.weights, settings.learning_rate, settings.weight_decay
            ),
            "critics": self._player(
                self.critic_weights(), critic_rate, settings.critic_weight_decay
            ),
        }
        self.prepare()

    def critic_weights(self) -> Mapping[str, Any]:
        return self.critics.weights

    def prepare(self) -> None:
        """Sets `updates`, and makes whatever they need."""
        raise NotImplementedError

    def _player(self, weights: Mapping[str, Any], rate: float, decay: float) -> Player:
        def schedule(step: tf.Tensor) -> Any:
            return rate * rate_factor(self.settings, step)

        return Player.of(weights, self.settings, schedule, decay)

    def batches(self, first: int) -> tf.data.Dataset:
        return self.text.dataset(self.settings.batch_size, self._seed, first)

    def evaluate(self, step: int, summaries: Summaries) -> dict[str, float]:
        rate = self.players["generators"].learning_rate(tf.constant(float(step)))
        summaries.scalars({"cycle_gan/lr": rate}, step)
        return self._monitor(self.generators, step, summaries)

    def before_checkpoint(self) -> None:
        self.generators.before_checkpoint()
