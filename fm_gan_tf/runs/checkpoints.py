"""Checkpoints: flat maps from names to variables, independent of the classes that hold them."""

import dataclasses
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from fm_gan_tf import storage
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.runs.run_files import CHECKPOINTS, checkpoint_steps
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.runs.tensor_files import Damaged, endings, read_tensors

_KEPT = 3
_POINTER = f"{CHECKPOINTS}/checkpoint"
_SUFFIX = "/.ATTRIBUTES/VARIABLE_VALUE"


def _files(run: RunFolder, step: int) -> list[str]:
    prefix = f"{CHECKPOINTS}/ckpt-{step}"
    return [prefix + ending for ending in endings(run.path / prefix)]


def _pointer(steps: list[int]) -> str:
    """TensorFlow's own file, by which its tools find the latest checkpoint."""
    kept = "".join(f'all_model_checkpoint_paths: "ckpt-{step}"\n' for step in sorted(steps))
    return f'model_checkpoint_path: "ckpt-{max(steps)}"\n{kept}'


def save_checkpoint(run: RunFolder, variables: Mapping[str, Any], step: int) -> None:
    """Writes it whole before pointing to it, so a kill leaves the last one usable."""
    named = {}
    for name, variable in variables.items():
        if not isinstance(variable, tf.Variable):  # Keras wraps TensorFlow's variables.
            variable = variable.value
        # TensorFlow escapes slashes and dots in names, but colons stay readable.
        named[name.replace("/", ":")] = variable
    with storage.scratch(run.path / CHECKPOINTS) as folder:
        try:
            tf.train.Checkpoint(**named).write(str(folder / "ckpt"))
        except tf.errors.OpError as error:
            reason = error.message.rpartition("; ")[2].partition(" [Op:")[0]
            raise OSError(f"Cannot write a checkpoint in {run.root}: {reason}") from None
        names = {end: f"{CHECKPOINTS}/ckpt-{step}{end}" for end in endings(folder / "ckpt")}
        run.claim([*names.values(), _POINTER])
        for ending, name in names.items():
            storage.move(folder / f"ckpt{ending}", run.path / name)
    steps = [earlier for earlier in checkpoint_steps(run.path) if earlier <= step]
    run.write(_POINTER, _pointer(steps[:_KEPT]))
    run.remove([name for old in steps[_KEPT:] for name in _files(run, old)])
    run.take_over()


def has_checkpoint(run: RunFolder) -> bool:
    return bool(checkpoint_steps(run.path))


def _candidates(run: RunFolder) -> list[int]:
    """The steps to try, newest first: the one that the run points to, and those before it."""
    steps = checkpoint_steps(run.path)
    if not steps:
        raise UserError(f"--output_dir: {run.root} has no checkpoint yet. Train it first.")
    if not (run.path / _POINTER).exists():
        return steps
    named = re.match(rb'model_checkpoint_path: ".*ckpt-(\d+)"', (run.path / _POINTER).read_bytes())
    if not named or int(named[1]) < min(steps):
        return steps
    last = int(named[1])
    return [last, *(step for step in steps if step < last)]


def _read_whole(run: RunFolder, step: int) -> dict[str, np.ndarray] | None:
    """None if that checkpoint is damaged."""
    try:
        tensors = read_tensors(run.path / CHECKPOINTS / f"ckpt-{step}")
    except Damaged:
        return None
    values = {name.removesuffix(_SUFFIX).replace(":", "/"): x for name, x in tensors.items()}
    return values if values.get("step") == step else None


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    run: RunFolder
    values: dict[str, np.ndarray]

    @classmethod
    def latest(cls, run: RunFolder) -> "Checkpoint":
        """The newest one that is whole."""
        steps = _candidates(run)
        newest = steps[0]
        for step in steps:
            values = _read_whole(run, step)
            if values is None:
                continue
            if step != newest and newest not in run.damaged:
                run.damaged.add(newest)
                note(
                    f"The checkpoint of step {newest} in {run.root} is damaged. "
                    f"Using the last whole one, of step {step}."
                )
            return cls(run, values)
        raise UserError(
            f"Every checkpoint in {run.path / CHECKPOINTS} is damaged. Restore one, or train "
            "again with --overwrite_output."
        )

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.values:
            raise UserError(f"The checkpoint in {self.run.root} is damaged: it lacks {name}.")
        return self.values[name]

    @property
    def progress(self) -> dict[str, float]:
        """Its step, the seconds of training that led to it, and the step of any best weights."""
        progress = {name: self[name].item() for name in ("step", "seconds")}
        if "best_step" in self.values:
            progress["best_step"] = int(self["best_step"]) or progress["step"]
        return progress

    def restore(self, variables: Mapping[str, Any]) -> None:
        for name, variable in variables.items():
            if self[name].shape != tuple(variable.shape):
                raise UserError(f"{name} in {self.run.root} does not fit the run's other files.")
            variable.assign(self[name])

    def copy_to(self, target: RunFolder) -> None:
        step = int(self["step"])
        files = {name: (self.run.path / name).read_bytes() for name in _files(self.run, step)}
        target.write_all({**files, _POINTER: _pointer([step])})
