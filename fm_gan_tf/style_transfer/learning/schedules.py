"""When pretraining ends, and how the losses on transfers come in."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from fm_gan_tf.nn.random import Rng
from fm_gan_tf.training.clock import LONGEST_LEAD, Clock, lead_steps
from fm_gan_tf.training.objective import Drawn, Schedule, Tensors, Update

Updates = Sequence[Update | Drawn]


def ramp(clock: Clock, steps: int, start: int = 0) -> tf.Tensor:
    """Rises to 1 over `steps`. Early transfers are noise, so what they teach counts little."""
    taken = clock.toward(start + steps) + 1 - start
    return tf.minimum(taken / steps, 1.0) ** 2


@dataclasses.dataclass(frozen=True)
class Pretraining:
    """A first phase, in which no critic guides the rewriter. It leaves the critic a quarter of
    any budget."""

    steps: int

    @classmethod
    def within(cls, train_steps: int, wanted: int) -> "Pretraining":
        return cls(lead_steps(wanted, train_steps, LONGEST_LEAD))

    def learning_rate(self, during: float | None, after: float) -> float | Schedule:
        if during is None:
            return after
        return lambda clock: tf.where(clock.toward(self.steps) < self.steps, during, after)

    def phases(self, during: Update | Drawn, after: Updates) -> tuple[Updates, dict[int, Updates]]:
        """An objective's `updates` and `later_phases`."""
        if not self.steps:
            return after, {}
        rests = [_rest] * (len(after) - 1)
        return [*rests, during], {self.steps: after}


def _rest(batch: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
    """Stands in for a critic's update, since every step must have as many updates."""
    return {}, {}
