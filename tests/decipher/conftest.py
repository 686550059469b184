from pathlib import Path

import numpy as np
import pytest

from fm_gan_tf.data import demo
from fm_gan_tf.decipher.data.problem import load_problem
from fm_gan_tf.decipher.recipes import frequency, word_fmd
from fm_gan_tf.decipher.task import build_objective
from fm_gan_tf.training.loop import fit


@pytest.fixture
def own_cipher():
    """Writes unpaired files, and a held-out pair, under a key of period 2."""
    lines = [line.split() for line in demo.sentences(3000, None, 0)]
    words = sorted({word for line in lines for word in line})
    rng = np.random.default_rng(0)
    keys = [dict(zip(words, rng.permutation(len(words)), strict=True)) for _ in range(2)]
    cipher = [[f"S{keys[i % 2][word]}" for i, word in enumerate(line)] for line in lines]
    parts = {"plain": lines[:1400], "cipher": cipher[1400:2800]}
    for name, rows in (parts | {"truth": lines[2800:], "secret": cipher[2800:]}).items():
        Path(name).write_text("".join(" ".join(row) + "\n" for row in rows))
    return "--task=decipher --plain_file=plain --cipher_file=cipher --output_dir=run"


@pytest.fixture
def tiny_network():
    return (
        "--architecture=ciphergan --network_length=6 --hidden_size=4 --generator_filters=2 "
        "--residual_blocks=0 --critic_filters=2 --critic_layers=1 --critic_width=3 --batch_size=8 "
        "--nojit_compile"
    )


@pytest.fixture
def no_word_fmd(monkeypatch):
    """For a test that is not about the baselines. This one takes seconds, mostly to compile."""
    monkeypatch.setattr(word_fmd, "solve", frequency.solve)


@pytest.fixture
def train(config_of):
    """Trains a command's recipe with no folder and no scoring. Gives the trainer and the data."""

    def run(*flags, callbacks=()):
        config = config_of("--task=decipher", *flags)
        data = load_problem(config)
        trainer = fit(
            lambda: build_objective(config, data),
            config.settings.train_steps,
            callbacks=callbacks,
            minutes=config.settings.train_minutes,
            seed=config.run.seed,
            jit_compile=False,
        )
        return trainer, data

    return run


@pytest.fixture
def moved():
    """The names of the weights that have had a gradient."""

    def names(trainer):
        squares = {name: x for name, x in trainer.variables.items() if name.endswith("/v")}
        return {name[len("adam/") : -len("/v")] for name, x in squares.items() if np.any(x)}

    return names
