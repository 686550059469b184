"""The callbacks that need no folder."""

import sys
import time
from typing import Any

from tqdm import tqdm

from fm_gan_tf.messages import note
from fm_gan_tf.training.budget import Budget
from fm_gan_tf.training.loop import Callback, Trainer

_WIDEST_GAP = 0.25  # Of the budget, between two points of a curve.


def next_multiple(step: int, period: int) -> int:
    return step - step % period + period


class Evaluate(Callback):
    """Calls the objective's `evaluate` on the chief.

    An objective that `evaluates_ends` is evaluated more often in a short run, so that it still
    gets a curve. Those extra evaluations fall on multiples of `finest`.
    """

    def __init__(self, every: int = 200, finest: int = 20) -> None:
        self._every = every
        self._finest = finest
        self._validate_every: int | None = None
        self._has_compiled = False
        self._last_step = 0
        self._last_progress = 0.0

    def on_start(self, trainer: Trainer) -> None:
        self._last_step = trainer.step
        self._last_progress = trainer.budget.progress
        self._validate_every = trainer.objective.validate_every
        if trainer.objective.evaluates_ends and not trainer.resumed:
            self._evaluate(trainer)

    def next_pause(self, step: int) -> int:
        periods = (self._every, self._finest, self._validate_every)
        return min(next_multiple(step, period) for period in periods if period)

    def after_steps(self, trainer: Trainer) -> None:
        if trainer.step % self._every == 0 or self._curve_has_a_gap(trainer):
            self._evaluate(trainer)
        elif self._validation_is_due(trainer):
            trainer.scores = trainer.objective.validate(trainer.step, trainer.log)

    def on_stop(self, trainer: Trainer) -> None:
        is_new = trainer.step != self._last_step
        if trainer.objective.evaluates_ends and is_new and not trainer.interrupted:
            self._evaluate(trainer)

    def _validation_is_due(self, trainer: Trainer) -> bool:
        if not self._validate_every or not trainer.is_chief:
            return False
        return trainer.step % self._validate_every == 0 or trainer.why_over() is not None

    def _curve_has_a_gap(self, trainer: Trainer) -> bool:
        if not trainer.objective.evaluates_ends or trainer.step % self._finest:
            return False
        return trainer.budget.progress >= self._last_progress + _WIDEST_GAP

    def _evaluate(self, trainer: Trainer) -> None:
        if not trainer.is_chief:
            return
        began = time.monotonic()
        trainer.scores = trainer.objective.evaluate(trainer.step, trainer.log)
        if self._has_compiled:  # The first evaluation is mostly compiling, which does not count.
            trainer.budget.seconds += time.monotonic() - began
        self._has_compiled = True
        self._last_step = trainer.step
        self._last_progress = trainer.budget.progress


class Progress(Callback):
    """A progress bar on stderr, and a message when training resumes, compiles or ends."""

    def __init__(self) -> None:
        self._bar: tqdm | None = None

    def on_start(self, trainer: Trainer) -> None:
        if trainer.resumed:
            note(f"Resuming from step {trainer.step}")

    def before_steps(self, trainer: Trainer) -> None:
        if not trainer.is_chief or trainer.budget.has_compiled(trainer.phase):
            return
        if self._bar is None:
            note("Compiling the training step")
        else:
            note("Compiling the next phase of training")

    def after_steps(self, trainer: Trainer) -> None:
        if self._bar is None:  # It opens after the first compilation, which has its own message.
            self._bar = _new_bar(trainer)
        scores = {name: f"{score:.4f}" for name, score in trainer.scores.items()}
        self._bar.set_postfix(scores, refresh=False)
        self._bar.update(trainer.step - self._bar.n)

    def on_stop(self, trainer: Trainer) -> None:
        if self._bar is not None:
            self.after_steps(trainer)  # The last evaluation may have come since the last step.
        self.close()
        if trainer.is_chief and not trainer.interrupted:
            note(f"Training ended at step {trainer.step}: {trainer.why_over()}.")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


class _Bar(tqdm):
    """Its estimate of the time left goes by the budget's clock, which leaves out compiling."""

    def __init__(self, budget: Budget, **arguments: Any) -> None:
        self._budget = budget
        super().__init__(**arguments)

    @property
    def format_dict(self) -> dict[str, Any]:
        shown = super().format_dict
        if self._budget.seconds > 0:
            shown["rate"] = self._budget.step / self._budget.seconds
        return shown


def _new_bar(trainer: Trainer) -> tqdm:
    budget = trainer.budget
    return _Bar(
        budget,
        desc="Training",
        initial=trainer.step,
        # With a time limit, the share of the steps that is done says nothing.
        total=None if budget.minutes else budget.train_steps,
        unit=" steps",
        mininterval=0.2 if sys.stderr.isatty() else 10,  # A log file gets a few lines a minute.
        disable=not trainer.is_chief,
    )
