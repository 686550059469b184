"""In each phase, reads the commonest symbol as the commonest word, and so on down."""

import numpy as np

from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.data.statistics import Statistics
from fm_gan_tf.settings import Settings as BaseSettings


class Settings(BaseSettings):
    """It has no flags."""


def match_ranks(statistics: Statistics) -> np.ndarray:
    """The plain slot of each cipher slot, [period, size]."""
    plain = np.argsort(-statistics.counts(Side.PLAIN)[:, :-1].sum(axis=0), kind="stable")
    cipher = np.argsort(-statistics.counts(Side.CIPHER)[:, :-1], kind="stable")
    return plain[np.argsort(cipher)]


def solve(statistics: Statistics, settings: Settings) -> np.ndarray:
    """Like every solver, it returns scores [period, cipher slot, plain slot]."""
    return np.eye(statistics.size, dtype=np.float32)[match_ranks(statistics)]
