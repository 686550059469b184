"""FM-GAN: text GANs trained with the feature-mover's distance, and their baselines."""

import os
from typing import Any

__version__ = "0.1.0"
__all__ = ["load"]


def load(run_folder: str | os.PathLike[str]) -> Any:
    """Opens a finished or interrupted run. The result has a `predict` method."""
    # Imported late, so that `--help` and n-gram scoring never wait for TensorFlow.
    from fm_gan_tf.tasks import load_run

    return load_run(os.fspath(run_folder))
