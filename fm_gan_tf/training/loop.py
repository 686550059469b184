"""The training loop of every task."""

import contextlib
import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tqdm import tqdm

from fm_gan_tf import storage
from fm_gan_tf.messages import Interrupted, UserError, note
from fm_gan_tf.training import overwriting, workers
from fm_gan_tf.training.checkpoints import Checkpoint, has_checkpoint, save_checkpoint
from fm_gan_tf.training.objective import Objective, Tensors
from fm_gan_tf.training.profiling import Profile
from fm_gan_tf.training.run_folder import RunFolder
from fm_gan_tf.training.settings import LoopSettings
from fm_gan_tf.training.step import TrainingStep
from fm_gan_tf.training.strategy import is_tpu
from fm_gan_tf.training.summaries import Summaries

_LOST_PEER = (
    tf.errors.UnavailableError,
    tf.errors.AbortedError,
    tf.errors.CancelledError,
    tf.errors.DeadlineExceededError,
    tf.errors.FailedPreconditionError,
)


def train(
    build: Callable[[], Objective],
    run: RunFolder,
    settings: LoopSettings,
    strategy: tf.distribute.Strategy,
) -> None:
    """Trains the objective that `build` makes, from the run's last checkpoint if it has one."""
    workers.wait_for_all(strategy)  # until the chief has prepared the folder
    try:
        _Loop(build, run, settings, strategy).train()
    except (tf.errors.ResourceExhaustedError, MemoryError) as error:
        if storage.is_full_disk(error):
            raise
        raise UserError("Training is out of memory. Try a smaller --batch_size.") from None
    except _LOST_PEER as error:
        if not workers.has_peers(strategy):
            raise
        raise workers.lost_worker(error) from None
    workers.wait_for_all(strategy)  # until it has saved


class _Loop:
    def __init__(
        self,
        build: Callable[[], Objective],
        run: RunFolder,
        settings: LoopSettings,
        strategy: tf.distribute.Strategy,
    ) -> None:
        self._run, self._settings, self._strategy = run, settings, strategy
        seed = run.settings["seed"]
        keras.utils.set_random_seed(seed)
        with strategy.scope():
            self._objective = build()
            self._training_step = TrainingStep(self._objective, strategy, seed, settings)
        self._objective.static_shapes = is_tpu(strategy)
        self._steps_per_call = settings.steps_per_call or (50 if is_tpu(strategy) else 1)
        self._saved_step, self._seconds = tf.Variable(0), tf.Variable(0.0, dtype=tf.float64)
        progress = {"step": self._saved_step, "seconds": self._seconds}
        self._variables = self._training_step.variables | progress
        self._resumed = has_checkpoint(run)
        if self._resumed:
            Checkpoint.latest(run).restore(self._variables)
        self._objective.before_training()
        self._step = int(self._saved_step)
        if workers.share(strategy, self._step) != [self._step]:
            raise UserError("The workers find different checkpoints. They must share --output_dir.")
        if self._resumed:
            note(f"Resuming from step {self._step}")
        self._origin = time.monotonic() - float(self._seconds)

    def train(self) -> None:
        settings, last = self._settings, self._settings.train_steps
        dataset = self._objective.batches(self._step * len(self._objective.updates))
        options = tf.data.Options()
        options.autotune.enabled = False  # its thread sleeps for up to a minute when training ends
        batches = iter(dataset.with_options(options))
        with (
            Summaries(self._run) as summaries,
            Profile(self._run, settings.profiled) as profile,
            _deferred_signals() as signals,
            _progress(self._step, settings, self._run.writable) as bar,
        ):
            summaries.settings(self._run.settings)
            at_ends = self._objective.evaluates_ends and self._run.writable
            if at_ends and not self._resumed:
                self._objective.evaluate(0, summaries)
            if not self._resumed and last == 0:
                self._save(summaries)
            elif self._resumed:
                self._run.take_over()  # if a crash came between its first checkpoint and this
            (ending,) = workers.share(self._strategy, self._is_over(float(self._seconds)))
            while not ending:
                profile.before(self._step + 1)
                logs = self._advance(batches)
                bar.update(self._step - bar.n)
                if self._step % settings.log_every == 0 or self._step == last:
                    self._check_finite(logs)
                    summaries.scalars(logs, self._step)
                due = self._step % settings.eval_every == 0 or (at_ends and self._step == last)
                if due and self._run.writable:
                    scores = self._objective.evaluate(self._step, summaries)
                    bar.set_postfix({k: f"{v:.4f}" for k, v in scores.items()}, refresh=False)
                over = self._is_over(time.monotonic() - self._origin)
                ending, stopping = workers.share(self._strategy, over, len(signals))
                if stopping or ending or self._step % settings.checkpoint_every == 0:
                    self._save(summaries)
                if stopping:
                    workers.wait_for_all(self._strategy)
                    raise Interrupted(self._step, overwriting.SUCCESSOR in self._run.path.parts)

    def _advance(self, batches: tf.data.Iterator) -> Tensors:
        """One call to the devices. It ends where the host has something to do."""
        settings, first = self._settings, self._step
        periods = (settings.log_every, settings.eval_every, settings.checkpoint_every)
        ends = [first + self._steps_per_call, *(first - first % n + n for n in periods)]
        ends += [settings.train_steps, settings.profiled.start - 1, settings.profiled.stop - 1]
        stages = self._objective.later_stages
        stage = max((start for start in stages if start <= first), default=0)
        self._step = min(end for end in (*ends, *stages) if end > first)
        if self._steps_per_call == 1:
            return self._training_step.run(batches, tf.constant(first), stage)
        return self._training_step.run_several(
            batches, tf.constant(first), tf.constant(self._step), stage
        )

    def _is_over(self, seconds: float) -> bool:
        out_of_time = seconds >= 60 * (self._settings.train_minutes or math.inf)
        return self._step >= self._settings.train_steps or out_of_time or self._objective.finished()

    def _save(self, summaries: Summaries) -> None:
        self._check_finite(self._variables)
        self._saved_step.assign(self._step)
        if self._run.writable:
            self._objective.before_checkpoint()
            if self._objective.average:
                self._objective.average.keep_if_unscored()
            self._seconds.assign(time.monotonic() - self._origin)
            if self._run.path != self._run.root:
                summaries.close()  # its file is about to move
            save_checkpoint(self._run, self._variables, self._step)

    def _check_finite(self, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            if not np.isfinite(value.numpy()).all():
                saved = int(self._saved_step)
                kept = f"The checkpoint of step {saved} is kept. " if saved else ""
                raise UserError(
                    f"Training diverged: {name} is not finite at step {self._step}. {kept}"
                    "Try a lower --learning_rate."
                )


def _progress(step: int, settings: LoopSettings, shown: bool) -> tqdm:
    last, minutes = settings.train_steps, settings.train_minutes
    # A log file gets a line every half minute, not ten a second.
    interval = 0.2 if sys.stderr.isatty() else 30.0
    return tqdm(
        initial=step,
        total=None if minutes else last,  # the steps left say nothing of the time left
        desc=f"At most {minutes:g} minutes" if minutes else None,
        unit="step",
        mininterval=interval,
        maxinterval=2 * interval,
        miniters=1,
        disable=step >= last or not shown,
    )


@contextlib.contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Collects Ctrl-C and SIGTERM, so that the loop can save between steps. A second one acts."""
    received: list[int] = []

    def defer(number: int, _: object) -> None:
        if received:
            raise KeyboardInterrupt
        received.append(number)

    in_main = threading.current_thread() is threading.main_thread()
    previous = {s: signal.signal(s, defer) for s in (signal.SIGINT, signal.SIGTERM) if in_main}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
