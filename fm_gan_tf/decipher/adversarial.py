"""What the adversarial recipes are given, and what they share: schedules and evaluation."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, Protocol

import tensorflow as tf

from fm_gan_tf.data.unpaired import Alphabets, Unpaired
from fm_gan_tf.decipher.compat.checkpoint import OriginalCheckpoint
from fm_gan_tf.decipher.data.statistics import Statistics
from fm_gan_tf.decipher.networks.base import Generators
from fm_gan_tf.decipher.networks.residual import Cuts, ResidualGenerators, new_embedding
from fm_gan_tf.decipher.networks.sentences import ConvolutionalCritics
from fm_gan_tf.decipher.networks.sizes import ConvolutionSizes, ResidualSizes
from fm_gan_tf.settings import Settings
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.log import Log
from fm_gan_tf.training.objective import Objective, Player
from fm_gan_tf.training.settings import OptimizerSettings

# Scores the generators on held-out text, and so keeps that text out of a recipe's reach.
Monitor = Callable[[Generators, int, Log], dict[str, float]]

_FIRST_SHARE_OF_RATE = 0.01  # Where CipherGAN's warm-up starts.


@dataclasses.dataclass(frozen=True, kw_only=True)
class Setup:
    """All that an adversarial recipe is given beside its settings. None of it is an answer."""

    alphabets: Alphabets
    text: Unpaired
    statistics: Statistics
    cuts: Cuts
    seed: int
    checkpoint: OriginalCheckpoint | None = None  # CipherGAN's weights, to start from.
    monitor: Monitor | None = None

    def residual_generators(self, settings: Settings) -> ResidualGenerators:
        """CipherGAN's G and F, with the weights of any --init_checkpoint."""
        sizes = ResidualSizes.pick(settings.values)
        generators = ResidualGenerators(sizes, self.alphabets, self.cuts)
        if self.checkpoint:
            self.checkpoint.load_into(generators.all_weights)
        return generators

    def sentence_critics(self, generators: Generators, settings: Settings) -> ConvolutionalCritics:
        """CipherGAN's discriminators, with the weights of any --init_checkpoint."""
        embedding = generators.embedding
        if embedding is None:
            embedding = new_embedding(generators.symbols, generators.hidden_size)
        critics = ConvolutionalCritics(embedding, ConvolutionSizes.pick(settings.values))
        if self.checkpoint:
            self.checkpoint.load_critics(critics.all_weights)
        return critics


class RateSettings(Protocol):
    """The flags that shape the learning rates."""

    @property
    def lr_scheme(self) -> str: ...
    @property
    def warmup_steps(self) -> int: ...
    @property
    def decay_start(self) -> int: ...
    @property
    def values(self) -> dict[str, Any]: ...


def rate_factor(settings: RateSettings, clock: Clock) -> tf.Tensor | float:
    """CipherGAN's learning-rate schedules, as a share of the full rate."""
    if settings.lr_scheme == "constant":
        return 1.0
    if settings.lr_scheme == "warmup_constant":
        warmed = clock.toward(settings.warmup_steps) / settings.warmup_steps
        return _FIRST_SHARE_OF_RATE ** tf.maximum(1.0 - warmed, 0.0)
    starts = {"lin": 0, "delay_lin": settings.decay_start, "half_lin": clock.train_steps // 2}
    start = starts[settings.lr_scheme]
    return 1.0 - tf.maximum(clock.paced - start, 0.0) / max(clock.train_steps - start, 1)


def scheduled_player(weights: Mapping[str, Any], settings: RateSettings, **changes: Any) -> Player:
    """Adam as the flags set it, apart from `changes`. Its rate follows --lr_scheme."""
    adam = OptimizerSettings.pick(settings.values | changes)

    def learning_rate(clock: Clock) -> tf.Tensor | float:
        return adam.learning_rate * rate_factor(settings, clock)

    return Player.of(weights, adam, learning_rate=learning_rate)


def critic_player(weights: Mapping[str, Any], settings: RateSettings, **changes: Any) -> Player:
    """The same, with --critic_learning_rate and --critic_weight_decay."""
    flags = settings.values
    return scheduled_player(
        weights,
        settings,
        learning_rate=flags["critic_learning_rate"] or flags["learning_rate"],
        weight_decay=flags["critic_weight_decay"],
        **changes,
    )


class Adversarial(Objective):
    """Shows a recipe's generators to the monitor. The recipe gives the players and the updates."""

    evaluates_ends = True

    def __init__(self, setup: Setup, generators: Generators) -> None:
        self.seed = setup.seed
        self._monitor = setup.monitor
        self.generators = generators

    def evaluate(self, step: int, log: Log) -> dict[str, float]:
        if self._monitor is None:
            return {}
        return self._monitor(self.generators, step, log)

    def before_checkpoint(self) -> None:
        self.generators.before_checkpoint()

    def rate_log(self, clock: Clock) -> dict[str, tf.Tensor]:
        """The generators' learning rate, under CipherGAN's tag."""
        return {"cycle_gan/lr": self.players["generators"].rate_at(clock)}
