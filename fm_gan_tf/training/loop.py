"""The training loop of every task."""

import contextlib
import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import keras
import numpy as np
import tensorflow as tf
from tqdm import tqdm

from fm_gan_tf.messages import UserError, note
from fm_gan_tf.training.checkpoints import Checkpoints, has_checkpoint, training_progress
from fm_gan_tf.training.objective import Objective
from fm_gan_tf.training.run_folder import RunFolder
from fm_gan_tf.training.settings import LoopSettings
from fm_gan_tf.training.step import TrainingStep
from fm_gan_tf.training.summaries import Summaries

AnObjective = TypeVar("AnObjective", bound=Objective)


def train(
    build: Callable[[], AnObjective],
    run: RunFolder,
    settings: LoopSettings,
    strategy: tf.distribute.Strategy,
) -> AnObjective:
    """Trains the objective that `build` makes, from the run's last checkpoint if it has one."""
    seed = run.settings["seed"]
    keras.utils.set_random_seed(seed)
    with strategy.scope():
        objective = build()
        training_step = TrainingStep(objective, strategy, seed, settings.jit_compile)
    saved_step, seconds = tf.Variable(0), tf.Variable(0.0, dtype=tf.float64)
    variables = {**training_step.variables, "step": saved_step, "seconds": seconds}
    checkpoints = Checkpoints(run, variables)
    resumed = checkpoints.restore()
    step = int(saved_step)
    if resumed:
        note(f"Resuming from step {step}")
    origin = time.monotonic() - float(seconds)

    def save() -> None:
        _check_finite(variables, step, int(saved_step))
        objective.before_checkpoint()
        saved_step.assign(step)
        seconds.assign(time.monotonic() - origin)
        checkpoints.save(step)

    batches = iter(objective.batches(step * len(objective.updates)))
    last, allowed = settings.train_steps, 60 * (settings.train_minutes or math.inf)
    with Summaries(run) as summaries, _deferred_signals() as signals, _progress(step, last) as bar:
        if not resumed and last == 0:
            save()
        ending = step >= last or objective.finished() or (resumed and float(seconds) >= allowed)
        while not ending:
            logs = training_step.run(batches, tf.constant(step))
            step += 1
            bar.update()
            if step % settings.log_every == 0 or step == last:
                _check_finite(logs, step, int(saved_step))
                summaries.scalars(logs, step)
            if step % settings.eval_every == 0:
                scores = objective.evaluate(step, summaries)
                bar.set_postfix({k: f"{v:.4f}" for k, v in scores.items()}, refresh=False)
            stopping = bool(signals)
            ending = step == last or objective.finished() or time.monotonic() - origin >= allowed
            if stopping or ending or step % settings.checkpoint_every == 0:
                save()
            if stopping:
                raise KeyboardInterrupt(f"Saved step {step}. The same command resumes from it.")
    return objective


def has_finished(run: RunFolder, settings: LoopSettings) -> bool:
    return has_checkpoint(run) and training_progress(run)["step"] >= settings.train_steps


def _check_finite(values: Mapping[str, Any], step: int, saved_step: int) -> None:
    for name, value in values.items():
        if not np.isfinite(value.numpy()).all():
            kept = f"The checkpoint of step {saved_step} is kept. " if saved_step else ""
            raise UserError(
                f"Training diverged: {name} is not finite at step {step}. {kept}"
                "Try a lower --learning_rate."
            )


def _progress(step: int, last: int) -> tqdm:
    # A log file gets a line every half minute, not ten a second.
    interval = 0.2 if sys.stderr.isatty() else 30.0
    return tqdm(
        initial=step,
        total=last,
        unit="step",
        mininterval=interval,
        maxinterval=2 * interval,
        miniters=1,
        disable=step >= last,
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
