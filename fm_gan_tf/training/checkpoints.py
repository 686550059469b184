"""Checkpoints: flat maps from names to variables, independent of the classes that hold them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from fm_gan_tf.messages import UserError
from fm_gan_tf.training.run_folder import RunFolder

_FOLDER = "checkpoints"
_KEPT = 3
_DAMAGE = (tf.errors.OpError, ValueError, RuntimeError, IndexError)


def named_weights(**groups: Iterable[Any]) -> dict[str, Any]:
    """The weights of groups of Keras layers, as `keyword/innermost layer/weight`."""
    named: dict[str, Any] = {}
    for prefix, layers in groups.items():
        for weight in (weight for layer in layers for weight in layer.weights):
            name = "/".join([prefix, *weight.path.split("/")[-2:]])
            if named.setdefault(name, weight) is not weight:
                raise ValueError(f"Two weights are named {name}.")
    return named


def _checkpoint(variables: Mapping[str, Any]) -> tf.train.Checkpoint:
    plain = {n: v if isinstance(v, tf.Variable) else v.value for n, v in variables.items()}
    # TensorFlow escapes slashes and dots in names; colons stay readable.
    return tf.train.Checkpoint(**{name.replace("/", ":"): v for name, v in plain.items()})


class Checkpoints:
    """Writes a checkpoint whole before pointing to it, so a kill leaves the last one usable."""

    def __init__(self, run: RunFolder, variables: Mapping[str, Any]) -> None:
        self._run = run
        self._variables = variables
        self._manager = tf.train.CheckpointManager(
            _checkpoint(variables), str(run.path / _FOLDER), max_to_keep=_KEPT
        )

    def save(self, step: int) -> None:
        try:
            self._manager.save(checkpoint_number=step)
        except tf.errors.OpError as error:
            raise UserError(f"Cannot write a checkpoint in {self._run.path}: {error}") from None

    def restore(self) -> bool:
        """Loads the latest checkpoint, and says whether there was one."""
        if not has_checkpoint(self._run):
            return False
        restore_weights(self._run, self._variables)
        return True


def has_checkpoint(run: RunFolder) -> bool:
    return (run.path / _FOLDER / "checkpoint").exists()


def copy_checkpoint(source: RunFolder, target: RunFolder) -> None:
    """Copies the latest one. The file that points to it goes last."""
    name = f"ckpt-{training_progress(source)['step']}"
    for file in (source.path / _FOLDER).glob(f"{name}.*"):
        target.write(f"{_FOLDER}/{file.name}", file.read_bytes())
    target.write(f"{_FOLDER}/checkpoint", f'model_checkpoint_path: "{name}"\n')


def read_weight(run: RunFolder, name: str) -> np.ndarray:
    return _read(run, [name])[name]


def training_progress(run: RunFolder) -> dict[str, float]:
    """The last checkpoint's step, and the seconds of training that led to it."""
    return {name: value.item() for name, value in _read(run, ["step", "seconds"]).items()}


def kept_progress(run: RunFolder) -> dict[str, float]:
    """The same, and the step whose weights a `Selection` kept."""
    progress = training_progress(run)
    return progress | {"best_step": int(read_weight(run, "best_step")) or progress["step"]}


def restore_weights(run: RunFolder, variables: Mapping[str, Any]) -> None:
    for name, value in _read(run, list(variables)).items():
        variables[name].assign(value)


def _read(run: RunFolder, names: list[str]) -> dict[str, np.ndarray]:
    if not has_checkpoint(run):
        raise UserError(f"--output_dir: {run.path} has no checkpoint yet. Train it first.")
    try:
        reader = tf.train.load_checkpoint(str(run.path / _FOLDER))
        return {
            name: reader.get_tensor(name.replace("/", ":") + "/.ATTRIBUTES/VARIABLE_VALUE")
            for name in names
        }
    except _DAMAGE as error:
        raise UserError(
            f"The last checkpoint in {run.path / _FOLDER} is damaged: {error}"
        ) from None
