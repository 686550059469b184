"""Keras seeds each new layer from Python's generator, which belongs to the caller."""

import contextlib
import random
from collections.abc import Iterator

import numpy as np


@contextlib.contextmanager
def borrowed(seed: int | None = None) -> Iterator[None]:
    """Lends Python's and NumPy's global generators, with any `seed`, and then restores them."""
    python_state = random.getstate()
    numpy_state = np.random.get_state()
    try:
        if seed is not None:
            random.seed(seed)
            np.random.seed(seed)
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
