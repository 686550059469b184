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
from fm_gan_tf.messages import Diverged, Interrupted, UserError, note
from fm_gan_tf.nn.layers import mixed_precision
from fm_gan_tf.training import overwriting, workers
from fm_gan_tf.training.checkpoints import Checkpoint, has_checkpoint, save_checkpoint
from fm_gan_tf.training.objective import Objective, Tensors
from fm_gan_tf.training.run_folder import RunFolder
from fm_gan_tf.training.settings import LoopSettings
from fm_gan_tf.training.step import TrainingStep
from fm_gan_tf.training.strategy import is_tpu
from fm_gan_tf.training.summaries import Profile, Summaries

_OUT_OF_TIME = "it has used up --train_minutes"
_CURVE_GAP = 0.25  # of the run
_SLOWEST_STEP = 20  # times the quickest; a slower one is compiling for a new length of batch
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
            with mixed_precision(settings.mixed_precision):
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
        self._elapsed = float(self._seconds)  # over all of the run's commands, less compiling
        self._quickest: dict[int, float] = {}  # seconds for a step of each stage that has run
        self._evaluated, self._evaluated_at = False, self._progress()

    def train(self) -> None:
        settings, run = self._settings, self._run
        with (
            Summaries(run) as summaries,
            Profile(run, settings.profiled) as profile,
            _deferred_signals() as signals,
        ):
            batches = self._batches()
            summaries.settings(run.settings)
            if self._objective.evaluates_ends and run.writable and not self._resumed:
                self._evaluate(summaries)
            if not self._resumed and settings.train_steps == 0:
                self._save(summaries)
            elif self._resumed:
                run.take_over()  # if a crash came between its first checkpoint and this
            (ending,) = workers.share(self._strategy, bool(self._why_over()))
            if not ending:
                self._take_steps(batches, summaries, profile, signals)
        if run.writable:
            reason = self._why_over() or _OUT_OF_TIME  # on another worker
            note(f"Training ended at step {self._step}: {reason}.")

    def _take_steps(
        self, batches: tf.data.Iterator, summaries: Summaries, profile: Profile, signals: list[int]
    ) -> None:
        settings, writable = self._settings, self._run.writable
        ending, bar, curve = 0.0, None, writable and self._objective.evaluates_ends
        with contextlib.ExitStack() as stack:
            while not ending:
                profile.before(self._step + 1)
                logs = self._advance(batches)
                if bar is None:  # after the first compilation, which has a message of its own
                    bar = stack.enter_context(self._progress_bar())
                bar.update(self._step - bar.n)
                logged = self._step % settings.log_every == 0
                if logged or self._step == settings.train_steps:
                    self._check_finite(logs)
                    summaries.scalars(logs, self._step)
                # A run that is short beside --eval_every still gets a curve.
                sparse = curve and logged and self._progress() >= self._evaluated_at + _CURVE_GAP
                if due := writable and (self._step % settings.eval_every == 0 or sparse):
                    self._evaluate(summaries, bar)
                ending, stopping = workers.share(
                    self._strategy, bool(self._why_over()), len(signals)
                )
                if ending and curve and not due:
                    self._evaluate(summaries, bar)
                if stopping or ending or self._step % settings.checkpoint_every == 0:
                    self._save(summaries)
                if stopping:
                    workers.wait_for_all(self._strategy)
                    raise Interrupted(self._step, overwriting.SUCCESSOR in self._run.path.parts)

    def _progress_bar(self) -> tqdm:
        return tqdm(
            desc="Training",
            initial=self._step,
            # With a time limit, the share of the steps that is done says nothing.
            total=None if self._settings.train_minutes else self._settings.train_steps,
            unit=" steps",
            mininterval=0.2 if sys.stderr.isatty() else 10,  # a log file gets a few lines a minute
            disable=not self._run.writable,
        )

    def _batches(self) -> tf.data.Iterator:
        dataset = self._objective.batches(self._step * len(self._objective.updates))
        options = tf.data.Options()
        options.autotune.enabled = False  # its thread sleeps for up to a minute when training ends
        return iter(dataset.with_options(options))

    def _advance(self, batches: tf.data.Iterator) -> Tensors:
        """One call to the devices. It ends where the host has something to do."""
        settings, first, began = self._settings, self._step, time.monotonic()
        periods = (settings.log_every, settings.eval_every, settings.checkpoint_every)
        ends = [first + self._steps_per_call, *(first - first % n + n for n in periods)]
        ends += [settings.train_steps, settings.profiled.start - 1, settings.profiled.stop - 1]
        stages = self._objective.later_stages
        stage = max((start for start in stages if start <= first), default=0)
        self._step = min(end for end in (*ends, *stages) if end > first)
        if stage not in self._quickest and self._run.writable:
            note(f"Compiling the {'next stage of training' if self._quickest else 'training step'}")
        if self._steps_per_call == 1:
            logs = self._training_step.run(batches, tf.constant(first), stage)
        else:
            span = tf.constant(first), tf.constant(self._step)
            logs = self._training_step.run_several(batches, *span, stage)
        next(iter(logs.values())).numpy()  # waits for the devices
        steps, seconds = self._step - first, time.monotonic() - began
        usual = self._quickest.get(stage, 0.0) * steps
        self._elapsed += seconds if seconds < _SLOWEST_STEP * usual else usual
        self._quickest[stage] = min(self._quickest.get(stage, math.inf), seconds / steps)
        return logs

    def _evaluate(self, summaries: Summaries, bar: tqdm | None = None) -> None:
        began = time.monotonic()
        scores = self._objective.evaluate(self._step, summaries)
        if self._evaluated:  # the first evaluation is mostly compiling
            self._elapsed += time.monotonic() - began
        self._evaluated, self._evaluated_at = True, self._progress()
        if bar is not None:
            bar.set_postfix({name: f"{x:.4f}" for name, x in scores.items()}, refresh=False)

    def _progress(self) -> float:
        """The share of the steps, or of --train_minutes, that is used up."""
        minutes = self._elapsed / 60 / (self._settings.train_minutes or math.inf)
        return max(self._step / max(self._settings.train_steps, 1), minutes)

    def _why_over(self) -> str | None:
        if self._step >= self._settings.train_steps:
            return "it has reached --train_steps"
        if self._elapsed >= 60 * (self._settings.train_minutes or math.inf):
            return _OUT_OF_TIME
        return "validation scores have stopped improving" if self._objective.finished() else None

    def _save(self, summaries: Summaries) -> None:
        self._check_finite(self._variables)
        self._saved_step.assign(self._step)
        if self._run.writable:
            self._objective.before_checkpoint()
            if self._objective.average:
                self._objective.average.keep_if_unscored()
            self._seconds.assign(self._elapsed)
            if self._run.path != self._run.root:
                summaries.close()  # its file is about to move
            save_checkpoint(self._run, self._variables, self._step)

    def _check_finite(self, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            if not np.isfinite(value.numpy()).all():
                saved = int(self._saved_step)
                kept = f"The checkpoint of step {saved} is kept. " if saved else ""
                raise Diverged(
                    f"Training diverged: {name} is not finite at step {self._step}. {kept}"
                    "Try a lower --learning_rate."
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
