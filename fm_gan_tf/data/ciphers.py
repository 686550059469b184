"""Periodic substitution ciphers. A key is an array [period, ids]; padding maps to itself."""

import re

import numpy as np

from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.messages import UserError


def parse_shifts(key: str) -> list[int]:
    """Reads a Vigenère key: one digit a shift (`345`), or shifts with commas (`3,14,15`)."""
    key = key.replace(" ", "")
    if not re.fullmatch(r"[0-9]+(,[0-9]+)*,?", key):
        raise UserError(f"--vigenere_key must be like 345 or 3,14,15, not {key!r}.")
    if "," in key:
        return [int(shift) for shift in key.rstrip(",").split(",")]
    return [int(digit) for digit in key]


def shift_key(shifts: list[int], vocabulary_size: int) -> np.ndarray:
    """CipherGAN's shift cipher (one shift) and Vigenère cipher (several). It subtracts."""
    symbols = vocabulary_size - 1
    table = [np.roll(np.arange(1, vocabulary_size), shift % symbols) for shift in shifts]
    return np.pad(table, ((0, 0), (1, 0)))


def random_key(period: int, vocabulary_size: int, rng: np.random.Generator) -> np.ndarray:
    """An independent random substitution for each phase."""
    table = [1 + rng.permutation(vocabulary_size - 1) for _ in range(period)]
    return np.pad(table, ((0, 0), (1, 0)))


def substitute(text: Sentences, key: np.ndarray) -> Sentences:
    """Applies a key, enciphering or deciphering. It restarts with each sentence."""
    return text.with_ids(key[text.positions % len(key), text.ids])
