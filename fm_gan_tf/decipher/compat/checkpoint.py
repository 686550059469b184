"""Reads and writes the TensorFlow 1 checkpoints of the original CipherGAN."""

import glob
import os
import re
import tempfile
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from fm_gan_tf import random_state, storage
from fm_gan_tf.data.unpaired import Alphabets
from fm_gan_tf.decipher.networks.residual import ResidualGenerators
from fm_gan_tf.decipher.networks.sentences import ConvolutionalCritics
from fm_gan_tf.decipher.networks.settings import (
    ARCHITECTURES,
    ConvolutionSettings,
    Positions,
    ResidualSettings,
)
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.run_folder import VOCABULARY_FILE, RunFolder
from fm_gan_tf.runs.tensor_files import Damaged, read_tensors

_EMBEDDING = "cycle_gan/input_emb"
_GENERATOR = "cycle_gan/transforms/G/"
_CRITIC = "cycle_gan/discriminators/discriminator_X/"


def original_name(name: str) -> str:
    """CipherGAN's name for one of its networks' weights."""
    group, layer, weight = name.split("/")
    if group == "embedding":
        return _EMBEDDING
    if weight in ("kernel", "bias"):
        weight = f"conv1d/{weight}"
    elif weight != "timing" and group == "transforms":
        weight = f"instance_norm/{weight}"
    elif weight != "timing":
        weight = "LayerNorm/gamma" if weight == "scale" else "LayerNorm/beta"
    return f"cycle_gan/{group}/{layer.replace('-', '/')}/{weight}"


class OriginalCheckpoint:
    def __init__(self, path: str) -> None:
        self._source = f"--init_checkpoint: {path}"
        prefix = storage.path_of(re.sub(r"\.(index|meta|data-\d+-of-\d+)$", "", path))
        try:
            if prefix.is_dir():
                # A copied run folder may still point to where it was trained.
                latest = tf.train.get_checkpoint_state(str(prefix)).model_checkpoint_path
                prefix /= os.path.basename(latest)
            self._tensors = read_tensors(prefix)
        except (Damaged, ValueError, AttributeError):
            raise UserError(
                f"{self._source} is damaged, or not a checkpoint or a folder of them."
            ) from None
        for name in storage.matching(prefix.parent, glob.escape(prefix.name) + ".*"):
            storage.protect(prefix.parent / name, "init_checkpoint")
        self._shapes = {name: list(np.shape(value)) for name, value in self._tensors.items()}
        if not {_EMBEDDING, _GENERATOR + "c1/conv1d/kernel"} <= self._shapes.keys():
            raise UserError(f"{self._source} does not hold CipherGAN's embedding and generators.")

    def _count(self, pattern: str) -> int:
        return sum(bool(re.fullmatch(pattern + "/conv1d/kernel", name)) for name in self._shapes)

    def settings(self) -> dict[str, Any]:
        """The sizes of the networks, as its shapes show them. Only learned timing shows."""
        rows, hidden = self._shapes[_EMBEDDING]
        found: dict[str, Any] = {
            **ARCHITECTURES["ciphergan"],
            "embedding_rows": rows,
            "hidden_size": hidden,
            "generator_filters": self._shapes[_GENERATOR + "c1/conv1d/kernel"][-1],
            "residual_blocks": self._count(_GENERATOR + r"r\d+/c1"),
        }
        if timing := self._shapes.get(_GENERATOR + "timing"):
            found |= {"timing_type": "concat", "network_length": timing[0]}
        if kernel := self._shapes.get(_CRITIC + "c1/conv1d/kernel"):
            found |= {"critic_width": kernel[0], "critic_filters": kernel[-1]}
            found["critic_layers"] = self._count(_CRITIC + r"c\d+") - 1
        return found

    def load_into(self, weights: Mapping[str, Any]) -> None:
        for name, weight in weights.items():
            stored = original_name(name)
            if self._shapes.get(stored) != list(weight.shape):
                raise UserError(
                    f"{self._source} has {stored} of shape {self._shapes.get(stored)}, but this "
                    f"vocabulary and these settings need {list(weight.shape)}."
                )
            weight.assign(self._tensors[stored])

    def load_critics(self, weights: Mapping[str, Any]) -> None:
        if any(name.startswith(_CRITIC) for name in self._shapes):
            self.load_into(weights)
        else:
            note("The checkpoint has generators only, so training starts with new critics.")


_NAME = "model.ckpt-0"


def original_tensors(run: RunFolder) -> dict[str, np.ndarray]:
    """The weights, with a fresh Adam state at step 0."""
    if run.settings.get("generator") != "ciphergan":
        raise UserError(f"{run.root} does not have CipherGAN's generator (--generator=ciphergan).")
    checkpoint, alphabets = (
        Checkpoint.latest(run),
        Alphabets.from_json(run.read_json(VOCABULARY_FILE)),
    )
    # A run on the grid has no discriminators of whole sentences, so it gets untrained ones.
    on_grid = "window_length" in run.settings
    sizes = Positions.pick(run.settings).values if on_grid else run.settings
    with random_state.borrowed(run.settings["seed"]):
        generators = ResidualGenerators(ResidualSettings.pick(run.settings), alphabets)
        critics = ConvolutionalCritics(generators.embedding, ConvolutionSettings.pick(sizes))
    checkpoint.restore(generators.all_weights)
    weights = {**generators.weights, **critics.weights, **critics.head_weights}
    if not on_grid:
        checkpoint.restore(weights)
    tensors = {original_name(name): weight.numpy() for name, weight in weights.items()}
    slots = {
        f"cycle_gan/{n}/{s}": np.zeros_like(x)
        for n, x in tensors.items()
        for s in ("Adam", "Adam_1")
    }
    # The original keeps a beta's power in the beta's type. Its set with timing has the integer 0.
    simple = run.settings["timing_type"] == "none"
    counters = {
        "cycle_gan/beta1_power": np.array(0.9, np.float32) if simple else np.array(0, np.int32),
        "cycle_gan/beta2_power": np.array(0.999 if simple else 0.9, np.float32),
        "global_step": np.array(0, np.int64),
    }
    return tensors | slots | counters


def original_checkpoint(run: RunFolder) -> dict[str, storage.Content]:
    """Its files, by name."""
    tensors = original_tensors(run)
    with tempfile.TemporaryDirectory() as folder:
        tf.raw_ops.SaveV2(
            prefix=f"{folder}/{_NAME}",
            tensor_names=list(tensors),
            shape_and_slices=[""] * len(tensors),
            tensors=list(map(tf.constant, tensors.values())),
        )
        return {**storage.contents(folder), "checkpoint": f'model_checkpoint_path: "{_NAME}"\n'}
