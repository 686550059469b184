"""`fit`, the training loop of every task."""

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from fm_gan_tf import random_state
from fm_gan_tf.messages import Diverged, UserError
from fm_gan_tf.nn import layers
from fm_gan_tf.training import workers
from fm_gan_tf.training.budget import Budget
from fm_gan_tf.training.log import Log
from fm_gan_tf.training.objective import Objective, Tensors
from fm_gan_tf.training.settings import LoopSettings, RunSettings
from fm_gan_tf.training.step import TrainingStep
from fm_gan_tf.training.strategy import is_tpu

_STEPS_PER_CALL_ON_A_TPU = 50


class Stopped(KeyboardInterrupt):
    """Ctrl-C or SIGTERM ended training between two steps, and the callbacks have been told."""

    def __init__(self, step: int) -> None:
        super().__init__(f"Stopped at step {step}.")
        self.step = step


class Callback:
    """Something that the host does around training. The methods are in the order of their calls."""

    def set_up(self, trainer: "Trainer") -> None:
        """The variables exist, and may be restored here."""

    def on_start(self, trainer: "Trainer") -> None:
        """The weights are in place."""

    def next_pause(self, step: int) -> int | None:
        """The first step after `step` at which it must be called, if a call takes several steps."""
        return None

    def before_steps(self, trainer: "Trainer") -> None:
        pass

    def after_steps(self, trainer: "Trainer") -> None:
        pass

    def on_stop(self, trainer: "Trainer") -> None:
        """Training is over, or `trainer.interrupted`."""

    def close(self) -> None:
        """Always called, even after an error."""


def fit(
    objective: Objective | Callable[[], Objective],
    steps: int,
    strategy: tf.distribute.Strategy | None = None,
    callbacks: Sequence[Callback] = (),
    *,
    minutes: float | None = None,
    seed: int = 0,
    jit_compile: bool = True,
    mixed_precision: bool = False,
    steps_per_call: int | None = None,
) -> "Trainer":
    """Trains until step `steps`, or for `minutes` if that comes first.

    `objective` may be a function or class that makes one. It is then called in the strategy's
    scope, and `seed` decides its starting weights too. Outside any scope, the default
    strategy is one device.
    """
    settings = LoopSettings(steps, minutes, jit_compile, mixed_precision, steps_per_call)
    seed = RunSettings(seed).seed
    if strategy is None:
        strategy = tf.distribute.get_strategy()
    with random_state.borrowed(seed), contextlib.ExitStack() as stack:
        trainer = Trainer(objective, strategy, settings, seed)
        for callback in callbacks:
            stack.callback(callback.close)
        trainer.run(callbacks)
    return trainer


class Trainer:
    """The state of one call of `fit`, which its callbacks read."""

    def __init__(
        self,
        objective: Objective | Callable[[], Objective],
        strategy: tf.distribute.Strategy,
        settings: LoopSettings,
        seed: int,
    ) -> None:
        with strategy.scope():
            with layers.mixed_precision(settings.mixed_precision):
                self.objective = objective if isinstance(objective, Objective) else objective()
            self._training_step = TrainingStep(
                self.objective,
                strategy,
                settings.train_steps,
                seed,
                bool(settings.jit_compile),
                settings.mixed_precision,
            )
        self.objective.static_shapes = is_tpu(strategy)
        self.strategy = strategy
        self.is_chief = workers.is_chief(strategy)
        self.variables = self._training_step.variables
        self.budget = Budget(settings.train_steps, settings.train_minutes)
        self.log = Log()
        self.losses: dict[str, float] = {}  # With all else that the last step logged.
        self.scores: dict[str, float] = {}  # Of the last evaluation.
        self.resumed = False
        self.interrupted = False
        usual_steps_per_call = _STEPS_PER_CALL_ON_A_TPU if is_tpu(strategy) else 1
        self._steps_per_call = settings.steps_per_call or usual_steps_per_call

    @property
    def step(self) -> int:
        """The number of steps that have been taken."""
        return self.budget.step

    @property
    def phase(self) -> int:
        """0, or the key of the objective's `later_phases` that the next step belongs to."""
        return max(filter(self.budget.has_reached, self.objective.later_phases), default=0)

    def why_over(self) -> str | None:
        if self.budget.is_out_of_steps:
            return "it has reached --train_steps"
        if self.budget.is_out_of_time:
            return "it has used up --train_minutes"
        if self.objective.finished():
            return "validation scores have stopped improving"
        return None

    def run(self, callbacks: Sequence[Callback]) -> None:
        for callback in callbacks:
            callback.set_up(self)
        self.objective.before_training()
        if workers.share(self.strategy, self.step) != [self.step]:
            raise UserError("The workers find different checkpoints. They must share --output_dir.")
        batches = self._batches()
        with _deferred_signals() as signals:
            for callback in callbacks:
                callback.on_start(self)
            while not self._agree_to_stop(signals):
                for callback in callbacks:
                    callback.before_steps(self)
                self._take_steps(batches, self._next_pause(callbacks))
                for callback in callbacks:
                    callback.after_steps(self)
            for callback in callbacks:
                callback.on_stop(self)
        workers.wait_for_all(self.strategy)  # The chief may still be saving.
        if self.interrupted:
            raise Stopped(self.step)

    def check_finite(self, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            if not np.isfinite(value).all():
                raise Diverged(f"Training diverged: {name} is not finite at step {self.step}.")

    def _agree_to_stop(self, signals: list[int]) -> bool:
        """All workers stop together, and go by the chief's clock so that their schedules agree."""
        chiefs_seconds = self.budget.seconds if self.is_chief else 0.0
        is_over, signalled, seconds, chiefs_share = workers.share(
            self.strategy,
            self.is_chief and self.why_over() is not None,
            len(signals),
            chiefs_seconds,
            self.is_chief,
        )
        self.budget.seconds = seconds / chiefs_share
        self.interrupted = bool(signalled)
        return bool(is_over or signalled)

    def _batches(self) -> tf.data.Iterator:
        dataset = self.objective.batches(self.step * len(self.objective.updates))
        options = tf.data.Options()
        options.autotune.enabled = False  # Its thread sleeps for up to a minute when training ends.
        return iter(dataset.with_options(options))

    def _next_pause(self, callbacks: Sequence[Callback]) -> int:
        """The step at which the host next has something to do."""
        pauses = [self.step + self._steps_per_call, self.budget.train_steps]
        pauses += self.objective.later_phases
        for callback in callbacks:
            pauses.append(callback.next_pause(self.step) or 0)
        return min(pause for pause in pauses if pause > self.step)

    def _take_steps(self, batches: tf.data.Iterator, end: int) -> None:
        """One call to the devices."""
        began = time.monotonic()
        phase = self.phase
        self.objective.phase = phase
        first = tf.constant(self.step)
        time_used = tf.constant(self.budget.time_used, tf.float32)
        logs: Tensors
        if self._steps_per_call == 1:
            logs = self._training_step.run(batches, first, time_used, phase)
        else:
            last = tf.constant(end)
            logs = self._training_step.run_several(batches, first, last, time_used, phase)
        self.losses = {tag: value.numpy().item() for tag, value in logs.items()}
        self.budget.spend(end - self.step, time.monotonic() - began, phase)
        self.check_finite(self.losses)


@contextlib.contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Collects Ctrl-C and SIGTERM, so that the loop can stop between steps. A second one acts."""
    received: list[int] = []

    def defer(number: int, _: object) -> None:
        if received:
            raise KeyboardInterrupt
        received.append(number)

    previous = {}
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            previous[number] = signal.signal(number, defer)
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
