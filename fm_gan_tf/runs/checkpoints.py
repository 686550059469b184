"""Checkpoints: flat maps from names to variables, independent of the classes that hold them."""

import contextlib
import dataclasses
import os
import re
import tempfile
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf
from etils import epath

from fm_gan_tf import storage
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.runs.run_files import CHECKPOINTS, checkpoint_steps
from fm_gan_tf.runs.run_folder import RunFolder

DAMAGE = (tf.errors.OpError, ValueError, RuntimeError, IndexError)
_KEPT = 3
_POINTER = f"{CHECKPOINTS}/checkpoint"
_SUFFIX = "/.ATTRIBUTES/VARIABLE_VALUE"


def read_tensors(prefix: epath.Path) -> dict[str, np.ndarray]:
    """Everything in a TensorFlow checkpoint, each tensor verified by its checksum."""
    with contextlib.ExitStack() as stack:
        name = str(prefix)
        if storage.is_local(prefix) and re.search(r"[*?[\\]", prefix.as_posix()):
            # TensorFlow would read this path as a pattern, so it gets links with plain names.
            name = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "ckpt")
            for ending in _endings(prefix):
                os.symlink(os.path.abspath(f"{prefix}{ending}"), name + ending)
        reader = tf.train.load_checkpoint(name)
        return {key: reader.get_tensor(key) for key in reader.get_variable_to_shape_map()}


def _endings(prefix: epath.Path) -> list[str]:
    """Of a checkpoint's files. The index, which makes it count as written, comes last."""
    pattern = re.escape(prefix.name) + r"(\.data-\d+-of-\d+|\.index)"
    return [m[1] for name in storage.names_in(prefix.parent) if (m := re.fullmatch(pattern, name))]


def _files(run: RunFolder, step: int) -> list[str]:
    prefix = f"{CHECKPOINTS}/ckpt-{step}"
    return [prefix + ending for ending in _endings(run.path / prefix)]


def _pointer(steps: list[int]) -> str:
    """TensorFlow's own file, by which its tools find the latest checkpoint."""
    kept = "".join(f'all_model_checkpoint_paths: "ckpt-{step}"\n' for step in sorted(steps))
    return f'model_checkpoint_path: "ckpt-{max(steps)}"\n{kept}'


def save_checkpoint(run: RunFolder, variables: Mapping[str, Any], step: int) -> None:
    """Writes it whole before pointing to it, so a kill leaves the last one usable."""
    plain = {n: v if isinstance(v, tf.Variable) else v.value for n, v in variables.items()}
    # TensorFlow escapes slashes and dots in names; colons stay readable.
    checkpoint = tf.train.Checkpoint(**{name.replace("/", ":"): v for name, v in plain.items()})
    with storage.scratch(run.path / CHECKPOINTS) as folder:
        try:
            checkpoint.write(str(folder / "ckpt"))
        except tf.errors.OpError as error:
            reason = error.message.rpartition("; ")[2].partition(" [Op:")[0]
            raise OSError(f"Cannot write a checkpoint in {run.root}: {reason}") from None
        names = {end: f"{CHECKPOINTS}/ckpt-{step}{end}" for end in _endings(folder / "ckpt")}
        run.claim([*names.values(), _POINTER])
        for ending, name in names.items():
            storage.move(folder / f"ckpt{ending}", run.path / name)
    steps = [earlier for earlier in checkpoint_steps(run.path) if earlier <= step]
    run.write(_POINTER, _pointer(steps[:_KEPT]))
    run.remove([name for old in steps[_KEPT:] for name in _files(run, old)])
    run.take_over()


def has_checkpoint(run: RunFolder) -> bool:
    return bool(checkpoint_steps(run.path))


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    run: RunFolder
    values: dict[str, np.ndarray]

    @classmethod
    def latest(cls, run: RunFolder) -> "Checkpoint":
        """The newest one that is whole, up to the one that the run points to."""
        if not (steps := checkpoint_steps(run.path)):
            raise UserError(f"--output_dir: {run.root} has no checkpoint yet. Train it first.")
        pointer = (run.path / _POINTER).read_bytes() if (run.path / _POINTER).exists() else b""
        if named := re.match(rb'model_checkpoint_path: ".*ckpt-(\d+)"', pointer):
            last = int(named[1])
            steps = [last, *(step for step in steps if step < last)] if last >= steps[-1] else steps
        for step in steps:
            with contextlib.suppress(*DAMAGE, KeyError):
                tensors = read_tensors(run.path / CHECKPOINTS / f"ckpt-{step}").items()
                values = {n.removesuffix(_SUFFIX).replace(":", "/"): x for n, x in tensors}
                if values["step"] != step:
                    continue
                if step != steps[0] and steps[0] not in run.damaged:
                    run.damaged.add(steps[0])
                    note(
                        f"The checkpoint of step {steps[0]} in {run.root} is damaged. "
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
