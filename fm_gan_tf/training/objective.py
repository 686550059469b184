"""What a recipe gives the training loop: named losses, and the variables that each updates."""

import abc
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import tensorflow as tf

from fm_gan_tf.nn.random import Rng
from fm_gan_tf.training.averaging import WeightAverage
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.log import Log
from fm_gan_tf.training.settings import OptimizerSettings

Tensors = dict[str, tf.Tensor]
Schedule = Callable[[Clock], Any]


@dataclasses.dataclass(frozen=True)
class Player:
    """Variables that one Adam optimizer updates."""

    weights: Mapping[str, Any]
    learning_rate: float | Schedule = 1e-3
    beta1: float = 0.9
    beta2: float = 0.999
    weight_decay: float = 0.0
    clip_norm: float = 0.0

    @classmethod
    def of(cls, weights: Mapping[str, Any], adam: OptimizerSettings, **changes: Any) -> Self:
        """With the optimizer of a recipe's settings, apart from `changes`."""
        player = cls(
            weights, adam.learning_rate, adam.beta1, adam.beta2, adam.weight_decay, adam.clip_norm
        )
        return dataclasses.replace(player, **changes)

    def rate_at(self, clock: Clock) -> tf.Tensor:
        if callable(self.learning_rate):
            return tf.cast(self.learning_rate(clock), tf.float32)
        return tf.constant(self.learning_rate, tf.float32)


# An update takes one replica's share of a batch. It returns a loss for each player that moves,
# and values to log. The loop averages both over the replicas. A loss may come in terms, named
# `player/term`, and each term's share of the gradient is then logged.
Update = Callable[[Any, Rng, Clock], tuple[Tensors, Tensors]]


@dataclasses.dataclass(frozen=True)
class Drawn:
    """An update whose `draw` runs first, with no gradient, and gives `update` its batch."""

    draw: Callable[[Any, Rng], Any]
    update: Update


class Objective(abc.ABC):
    players: Mapping[str, Player]
    # A step runs these in order, each on a batch of its own.
    updates: Sequence[Update | Drawn]
    # From each of these steps on, as many other updates take their place. A time limit brings a
    # phase forward, and `clock.lead_steps` fits one into a short run.
    later_phases: Mapping[int, Sequence[Update | Drawn]] = {}
    state: Mapping[str, Any] = {}  # Other variables that belong in checkpoints.
    average: WeightAverage | None = None  # The loop moves it after each step.
    evaluates_ends = False  # Whether it is also evaluated before the first step and after the last.
    phase = 0  # The loop sets this to the key of `later_phases` that its last step belonged to.
    # If it is set, `validate` runs this often between evaluations, and after the last step.
    validate_every: int | None = None
    static_shapes = False  # The loop sets this where all batches must have one shape.

    @abc.abstractmethod
    def batches(self, first: int) -> tf.data.Dataset:
        """Global batches without end, from batch number `first`; the same ones every time."""

    def before_training(self) -> None:  # noqa: B027
        """Runs once the weights are in place, restored or new."""

    def evaluate(self, step: int, log: Log) -> dict[str, float]:
        """Scores the model during training. The result is shown beside the progress bar."""
        return {}

    def validate(self, step: int, log: Log) -> dict[str, float]:
        """The quick part of `evaluate` that decides which weights are kept."""
        return {}

    def before_checkpoint(self) -> None:  # noqa: B027
        """Brings `state` up to date."""

    def finished(self) -> bool:
        """Whether to stop before the budget is used up."""
        return False
