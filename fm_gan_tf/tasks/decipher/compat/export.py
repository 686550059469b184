"""Writes a run as a checkpoint that the original CipherGAN's training script restores."""

import tempfile

import keras
import numpy as np
import tensorflow as tf

from fm_gan_tf import storage
from fm_gan_tf.messages import UserError
from fm_gan_tf.tasks.decipher.compat.checkpoint import original_name
from fm_gan_tf.tasks.decipher.data.problem import Alphabets
from fm_gan_tf.tasks.decipher.networks.residual import ResidualGenerators
from fm_gan_tf.tasks.decipher.networks.sentences import ConvolutionalCritics
from fm_gan_tf.tasks.decipher.networks.settings import (
    ConvolutionSettings,
    Positions,
    ResidualSettings,
)
from fm_gan_tf.training.checkpoints import Checkpoint
from fm_gan_tf.training.run_folder import VOCABULARY_FILE, RunFolder

_NAME = "model.ckpt-0"


def original_tensors(run: RunFolder) -> dict[str, np.ndarray]:
    """The weights, with a fresh Adam state at step 0."""
    if run.settings.get("generator") != "ciphergan":
        raise UserError(f"{run.root} does not have CipherGAN's generator (--generator=ciphergan).")
    checkpoint, alphabets = (
        Checkpoint.latest(run),
        Alphabets.from_json(run.read_json(VOCABULARY_FILE)),
    )
    keras.utils.set_random_seed(run.settings["seed"])
    generators = ResidualGenerators(ResidualSettings.pick(run.settings), alphabets)
    checkpoint.restore(generators.all_weights)
    # A run on the grid has no discriminators of whole sentences, so it gets untrained ones.
    on_grid = "window_length" in run.settings
    sizes = vars(Positions.pick(run.settings)) if on_grid else run.settings
    critics = ConvolutionalCritics(generators.embedding, ConvolutionSettings.pick(sizes))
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
