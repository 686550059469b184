from pathlib import Path

import numpy as np
import pytest

from fm_gan_tf.data import demo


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
