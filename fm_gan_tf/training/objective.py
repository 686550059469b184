"""What a method gives the training loop: named losses, and the variables that each updates."""

import abc
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import tensorflow as tf

from fm_gan_tf.nn.noise import Noise
from fm_gan_tf.training.settings import LoopSettings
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
    def of(
        cls, weights: Mapping[str, Any], settings: LoopSettings, rate: Any, decay: float
    ) -> Self:
        """`rate` is a number, or a function of the step."""
        schedule = rate if callable(rate) else lambda _: rate
        limit = getattr(settings, "clip_norm", 0.0)
        return cls(weights, schedule, settings.beta1, settings.beta2, decay, limit)


# Takes one replica's share of a batch. Returns a loss for each player that moves, and values
# to log. The loop averages both over replicas. A loss may come in terms, named `player/term`;
# each term's share of the gradient is then logged.
Update = Callable[[Any, Noise], tuple[Tensors, Tensors]]


@dataclasses.dataclass(frozen=True)
class Staged:
    """An update whose `draw` runs first, with no gradient, and gives `update` its batch."""

    draw: Callable[[Any, Noise], Any]
    update: Update


class Objective(abc.ABC):
    players: Mapping[str, Player]
    updates: Sequence[Update | Staged]  # a step runs them in order, each on a batch of its own
    state: Mapping[str, Any] = {}  # other variables that belong in checkpoints
    static_shapes = False  # the loop sets it where all batches must have one shape

    @abc.abstractmethod
    def batches(self, first: int) -> tf.data.Dataset:
        """Global batches without end, from batch number `first`; the same ones every time."""

    def after_updates(self, step: tf.Tensor) -> None:  # noqa: B027
        """Runs on each replica, within the step."""

    def evaluate(self, step: int, summaries: Summaries) -> dict[str, float]:
        """Scores the model during training. The result is shown beside the progress bar."""
        return {}

    def before_checkpoint(self) -> None:  # noqa: B027
        """Brings `state` up to date."""

    def finished(self) -> bool:
        """Whether to stop before the last step."""
        return False


def gather(local: tf.Tensor) -> tf.Tensor:
    """Every replica's rows, for losses such as FMD that couple the whole batch."""
    context = tf.distribute.get_replica_context()
    if context.num_replicas_in_sync == 1:
        return local
    whole = context.all_gather(local, axis=0)
    rows = local.shape[0] and local.shape[0] * context.num_replicas_in_sync
    return tf.ensure_shape(whole, [rows, *local.shape[1:]])


def global_mean(total: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    """A value whose average over replicas is the sum of totals over the sum of counts."""
    context = tf.distribute.get_replica_context()
    if context.num_replicas_in_sync > 1:
        count = context.all_reduce("MEAN", count)
    return tf.math.divide_no_nan(total, count)
