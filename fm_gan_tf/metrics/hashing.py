"""Turns whole numbers into random-looking ones, a whole array at a time."""

import numpy as np


def mix(bits: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser, for an array of uint64."""
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> 31)
