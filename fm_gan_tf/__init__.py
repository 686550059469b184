"""FM-GAN: text GANs trained with the feature-mover's distance, and their baselines."""

import importlib
import os
from typing import Any

__version__ = "0.1.0"
__all__ = ["load", "solve"]


def load(run_folder: str | os.PathLike[str]) -> Any:
    """Opens a finished or interrupted run. The result has a `predict` method."""
    # Imported late, so that `--help` and n-gram scoring never wait for TensorFlow.
    from fm_gan_tf.tasks import load_run

    return load_run(os.fspath(run_folder))


def solve(cipher: str, *, plain_text: str | None = None, **settings: Any) -> Any:
    """Reads one short cipher. The result has `text`, `kind`, `key`, `confidence` and `solved`.

    Args:
        cipher: The ciphertext itself.
        plain_text: A long text in the hidden language, if that is not English.
        settings: `symbols`, `time_limit` and `seed`, like the flags of `--mode=solve`.
    """
    # By name, as `load` finds a task: the layers below import this module for the version.
    solving = importlib.import_module("fm_gan_tf.tasks.decipher.solver.solving")
    return solving.solve(cipher, plain_text, solving.SolveSettings(**settings))
