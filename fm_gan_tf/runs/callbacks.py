"""A folder, as callbacks of `fit`: its checkpoints, its curves and its profile."""

import os
import tempfile

import tensorflow as tf

from fm_gan_tf import storage
from fm_gan_tf.runs.checkpoints import Checkpoint, has_checkpoint, save_checkpoint
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.runs.summaries import Summaries
from fm_gan_tf.training.callbacks import next_multiple
from fm_gan_tf.training.loop import Callback, Trainer

Folder = RunFolder | str | os.PathLike[str]


def _as_run(folder: Folder) -> RunFolder:
    if isinstance(folder, RunFolder):
        return folder
    return RunFolder(storage.path_of(folder), {})


class Checkpoints(Callback):
    """Resumes from the folder's last checkpoint. Saves every so many steps, and on stopping."""

    def __init__(self, folder: Folder, every: int = 500) -> None:
        self._run = _as_run(folder)
        self._every = every
        self.saved_step: int | None = None

    def set_up(self, trainer: Trainer) -> None:
        if not has_checkpoint(self._run):
            return
        checkpoint = Checkpoint.latest(self._run)
        checkpoint.restore(trainer.variables)
        trainer.budget.resume(int(checkpoint["step"]), float(checkpoint["seconds"]))
        trainer.resumed = True
        self.saved_step = trainer.step

    def on_start(self, trainer: Trainer) -> None:
        if trainer.resumed:
            self._run.take_over()  # A crash may have come between its first checkpoint and this.

    def next_pause(self, step: int) -> int:
        return next_multiple(step, self._every)

    def after_steps(self, trainer: Trainer) -> None:
        # The last step is saved in `on_stop`, after its evaluation.
        if trainer.step % self._every == 0 and not trainer.why_over():
            self._save(trainer)

    def on_stop(self, trainer: Trainer) -> None:
        if trainer.step != self.saved_step:
            self._save(trainer)

    def _save(self, trainer: Trainer) -> None:
        trainer.check_finite({name: x.numpy() for name, x in trainer.variables.items()})
        if trainer.is_chief:
            trainer.objective.before_checkpoint()
            if trainer.objective.average:
                trainer.objective.average.keep_if_unscored()
            if self._run.path != self._run.root:
                trainer.log.close()  # Its file is about to move into the old run's place.
            progress = {
                "step": tf.Variable(trainer.step),
                "seconds": tf.Variable(trainer.budget.seconds, dtype=tf.float64),
            }
            save_checkpoint(self._run, trainer.variables | progress, trainer.step)
        self.saved_step = trainer.step


class TensorBoard(Callback):
    """Writes the losses every so many steps, and whatever evaluations log."""

    def __init__(self, folder: Folder, every: int = 20) -> None:
        self._run = _as_run(folder)
        self._every = every
        self._summaries = Summaries(self._run)

    def set_up(self, trainer: Trainer) -> None:
        if trainer.is_chief:
            trainer.log = self._summaries

    def on_start(self, trainer: Trainer) -> None:
        if trainer.is_chief and self._run.config:
            self._summaries.settings(self._run.settings)

    def next_pause(self, step: int) -> int:
        return next_multiple(step, self._every)

    def after_steps(self, trainer: Trainer) -> None:
        if trainer.step % self._every == 0 or trainer.why_over():
            trainer.log.scalars(trainer.losses, trainer.step)

    def close(self) -> None:
        self._summaries.close()


class Profile(Callback):
    """Traces the steps in a range, which counts from 1, for TensorBoard's profiler."""

    def __init__(self, run: RunFolder, steps: range) -> None:
        self._run = run
        self._steps = steps
        self._trace: tempfile.TemporaryDirectory[str] | None = None

    def next_pause(self, step: int) -> int:
        if step < self._steps.start - 1:
            return self._steps.start - 1
        return self._steps.stop - 1

    def before_steps(self, trainer: Trainer) -> None:
        if trainer.step + 1 not in self._steps:
            self.close()
        elif self._trace is None and trainer.is_chief:
            self._trace = tempfile.TemporaryDirectory()
            tf.profiler.experimental.start(self._trace.name)

    def close(self) -> None:
        if self._trace is None:
            return
        trace = self._trace
        self._trace = None
        tf.profiler.experimental.stop()
        with trace:
            self._run.write_all(storage.contents(trace.name))
