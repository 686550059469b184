"""Writes a run as a TensorFlow 1 checkpoint that the original CipherGAN restores."""

import tempfile

import numpy as np
import tensorflow as tf

from fm_gan_tf import random_state, storage
from fm_gan_tf.data.unpaired import Alphabets
from fm_gan_tf.decipher.compat.checkpoint import original_name
from fm_gan_tf.decipher.networks.residual import ResidualGenerators
from fm_gan_tf.decipher.networks.sentences import ConvolutionalCritics
from fm_gan_tf.decipher.networks.sizes import ConvolutionSizes, Positions, ResidualSizes
from fm_gan_tf.messages import UserError
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.run_folder import VOCABULARY_FILE, RunFolder

_NAME = "model.ckpt-0"


def _weights(run: RunFolder) -> dict[str, np.ndarray]:
    """By the original's names."""
    checkpoint = Checkpoint.latest(run)
    alphabets = Alphabets.from_json(run.read_json(VOCABULARY_FILE))
    # A run on the grid has no discriminators of whole sentences, so it gets untrained ones.
    on_grid = "window_length" in run.settings
    critic_sizes = Positions.pick(run.settings).values if on_grid else run.settings
    with random_state.borrowed(run.settings["seed"]):
        generators = ResidualGenerators(ResidualSizes.pick(run.settings), alphabets)
        critics = ConvolutionalCritics(generators.embedding, ConvolutionSizes.pick(critic_sizes))
    checkpoint.restore(generators.all_weights)
    if not on_grid:
        checkpoint.restore(critics.all_weights)
    weights = {**generators.weights, **critics.all_weights}
    return {original_name(name): weight.numpy() for name, weight in weights.items()}


def _fresh_adam(weights: dict[str, np.ndarray], is_simple_cipher: bool) -> dict[str, np.ndarray]:
    state = {"global_step": np.array(0, np.int64)}
    for name, weight in weights.items():
        state[f"cycle_gan/{name}/Adam"] = np.zeros_like(weight)
        state[f"cycle_gan/{name}/Adam_1"] = np.zeros_like(weight)
    if is_simple_cipher:
        state["cycle_gan/beta1_power"] = np.array(0.9, np.float32)
        state["cycle_gan/beta2_power"] = np.array(0.999, np.float32)
    else:
        # The original keeps a beta's power in the beta's type, and this beta1 is the integer 0.
        state["cycle_gan/beta1_power"] = np.array(0, np.int32)
        state["cycle_gan/beta2_power"] = np.array(0.9, np.float32)
    return state


def original_checkpoint(run: RunFolder) -> dict[str, storage.Content]:
    """Its files, by name. It is at step 0."""
    if run.settings.get("generator") != "ciphergan":
        raise UserError(f"{run.root} does not have CipherGAN's generator (--generator=ciphergan).")
    weights = _weights(run)
    tensors = weights | _fresh_adam(weights, run.settings["timing_type"] == "none")
    with tempfile.TemporaryDirectory() as folder:
        tf.raw_ops.SaveV2(
            prefix=f"{folder}/{_NAME}",
            tensor_names=list(tensors),
            shape_and_slices=[""] * len(tensors),
            tensors=[tf.constant(tensor) for tensor in tensors.values()],
        )
        return {**storage.contents(folder), "checkpoint": f'model_checkpoint_path: "{_NAME}"\n'}
