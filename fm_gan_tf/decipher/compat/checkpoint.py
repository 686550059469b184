"""Reads the TensorFlow 1 checkpoints of the original CipherGAN."""

import glob
import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from fm_gan_tf import privacy, storage
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.runs.tensor_files import Damaged, read_tensors

_EMBEDDING = "cycle_gan/input_emb"
_GENERATOR = "cycle_gan/transforms/G/"
_CRITIC = "cycle_gan/discriminators/discriminator_X/"
_FIRST_KERNEL = "c1/conv1d/kernel"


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
        self.source = f"--init_checkpoint: {path}"  # How a message about it begins.
        prefix = storage.path_of(re.sub(r"\.(index|meta|data-\d+-of-\d+)$", "", path))
        try:
            if prefix.is_dir():
                # A copied run folder may still point to where it was trained.
                latest = tf.train.get_checkpoint_state(str(prefix)).model_checkpoint_path
                prefix /= os.path.basename(latest)
            self._tensors = read_tensors(prefix)
        except (Damaged, ValueError, AttributeError):
            raise UserError(
                f"{self.source} is damaged, or not a checkpoint or a folder of them."
            ) from None
        for name in storage.matching(prefix.parent, glob.escape(prefix.name) + ".*"):
            privacy.protect(prefix.parent / name, "init_checkpoint")
        self._shapes = {name: list(np.shape(value)) for name, value in self._tensors.items()}
        if not {_EMBEDDING, _GENERATOR + _FIRST_KERNEL} <= self._shapes.keys():
            raise UserError(f"{self.source} does not hold CipherGAN's embedding and generators.")

    def _count_layers(self, pattern: str) -> int:
        return sum(bool(re.fullmatch(pattern + "/conv1d/kernel", name)) for name in self._shapes)

    def sizes(self) -> dict[str, Any]:
        """The flags that its shapes show. Of the kinds of timing, only the learned one shows."""
        rows, hidden = self._shapes[_EMBEDDING]
        found: dict[str, Any] = {
            "embedding_rows": rows,
            "hidden_size": hidden,
            "generator_filters": self._shapes[_GENERATOR + _FIRST_KERNEL][-1],
            "residual_blocks": self._count_layers(_GENERATOR + r"r\d+/c1"),
        }
        timing = self._shapes.get(_GENERATOR + "timing")
        if timing:
            found["timing_type"] = "concat"
            found["network_length"] = timing[0]
        kernel = self._shapes.get(_CRITIC + _FIRST_KERNEL)
        if kernel:
            found["critic_width"] = kernel[0]
            found["critic_filters"] = kernel[-1]
            found["critic_layers"] = self._count_layers(_CRITIC + r"c\d+") - 1  # Less the head.
        return found

    def load_into(self, weights: Mapping[str, Any]) -> None:
        for name, weight in weights.items():
            stored = original_name(name)
            if self._shapes.get(stored) != list(weight.shape):
                raise UserError(
                    f"{self.source} has {stored} of shape {self._shapes.get(stored)}, but this "
                    f"vocabulary and these settings need {list(weight.shape)}."
                )
            weight.assign(self._tensors[stored])

    def load_critics(self, weights: Mapping[str, Any]) -> None:
        if any(name.startswith(_CRITIC) for name in self._shapes):
            self.load_into(weights)
        else:
            note("The checkpoint has generators only, so training starts with new critics.")
