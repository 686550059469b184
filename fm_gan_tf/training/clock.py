"""How far training has come, by whichever of its two budgets, steps and minutes, ends first."""

import dataclasses

import tensorflow as tf

# A warm-up or a first phase takes at most this share of either budget.
LONGEST_LEAD = 0.75


def lead_steps(wanted: int, train_steps: int, most_share: float = 0.5) -> int:
    """The length of a warm-up, cut short if it would leave the rest of training too few steps."""
    assert most_share <= LONGEST_LEAD
    return min(wanted, int(most_share * train_steps))


def span_of(steps: int, train_steps: int) -> int:
    """The number of steps that a whole time budget stands for, to a warm-up of `steps`.

    A user who sets a time limit often gives far more steps than will fit. A warm-up should then
    take half of the time, and not the sliver that its share of those steps would give it.
    """
    return min(2 * steps, train_steps)


@dataclasses.dataclass(frozen=True)
class Clock:
    """What every schedule reads. With no time limit, its readings depend on the step alone."""

    step: tf.Tensor  # Counts from 0, as an int32.
    train_steps: int
    time_used: tf.Tensor | float = 0.0  # The share of the time limit; 0 if there is none.

    @property
    def paced(self) -> tf.Tensor:
        """The step as a float, moved ahead so that it reaches `train_steps` as time runs out."""
        return tf.maximum(tf.cast(self.step, tf.float32), self.time_used * self.train_steps)

    @property
    def progress(self) -> tf.Tensor:
        """From 0 at the start of training to 1 at its end."""
        return self.paced / max(self.train_steps, 1)

    def toward(self, steps: int) -> tf.Tensor:
        """The step as a float, for a warm-up or a ramp of `steps` that a time limit may shorten."""
        by_time = self.time_used * span_of(steps, self.train_steps)
        return tf.maximum(tf.cast(self.step, tf.float32), by_time)

    def is_warming_up(self, steps: int) -> tf.Tensor:
        """True for the first `steps`, but never for more than half of the budget."""
        steps = lead_steps(steps, self.train_steps)
        return self.toward(steps) < steps
