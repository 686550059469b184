"""What a method gives the training loop: named losses, and the variables that each updates."""

import abc
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import tensorflow as tf

from fm_gan_tf.nn.random import Rng
from fm_gan_tf.training.averaging import WeightAverage
from fm_gan_tf.training.settings import CriticSettings, OptimizerSettings
from fm_gan_tf.training.summaries import Summaries

Tensors = dict[str, tf.Tensor]


@dataclasses.dataclass(frozen=True)
class Player:
    """Variables that one Adam optimizer updates."""

    weights: Mapping[str, Any]
    learning_rate: Callable[[tf.Tensor], Any]  # of the step, as a float
    beta1: float
    beta2: float
    weight_decay: float = 0.0
    clip_norm: float = 0.0

    @classmethod
    def of(cls, weights: Mapping[str, Any], adam: OptimizerSettings, rate: Any = None) -> Self:
        """`rate`, a function of the step, takes the place of a constant learning rate."""
        schedule = rate or (lambda _: adam.learning_rate)
        return cls(weights, schedule, adam.beta1, adam.beta2, adam.weight_decay, adam.clip_norm)


def critic_optimizer(adam: OptimizerSettings, critic: CriticSettings) -> OptimizerSettings:
    rate = critic.critic_learning_rate or adam.learning_rate
    return adam.but(learning_rate=rate, weight_decay=critic.critic_weight_decay)


# Takes one replica's share of a batch. Returns a loss for each player that moves, and values
# to log. The loop averages both over replicas. A loss may come in terms, named `player/term`;
# each term's share of the gradient is then logged. Players may be given the very same loss.
Update = Callable[[Any, Rng], tuple[Tensors, Tensors]]


@dataclasses.dataclass(frozen=True)
class Staged:
    """An update whose `draw` runs first, with no gradient, and gives `update` its batch."""

    draw: Callable[[Any, Rng], Any]
    update: Update


class Objective(abc.ABC):
    players: Mapping[str, Player]
    updates: Sequence[Update | Staged]  # a step runs them in order, each on a batch of its own
    # From each of these steps on, other updates take their place. Their number stays the same.
    later_stages: Mapping[int, Sequence[Update | Staged]] = {}
    state: Mapping[str, Any] = {}  # other variables that belong in checkpoints
    average: WeightAverage | None = None  # the loop moves it and saves it
    evaluates_ends = False  # whether it is also evaluated before the first step and after the last
    static_shapes = False  # the loop sets it where all batches must have one shape

    @abc.abstractmethod
    def batches(self, first: int) -> tf.data.Dataset:
        """Global batches without end, from batch number `first`; the same ones every time."""

    def before_training(self) -> None:  # noqa: B027
        """Runs once the weights are in place, restored or new."""

    def evaluate(self, step: int, summaries: Summaries) -> dict[str, float]:
        """Scores the model during training. The result is shown beside the progress bar."""
        return {}

    def before_checkpoint(self) -> None:  # noqa: B027
        """Brings `state` up to date."""

    def finished(self) -> bool:
        """Whether to stop before the last step."""
        return False
