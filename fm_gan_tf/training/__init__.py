"""One loop that trains any objective on any strategy. It knows nothing of folders."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fm_gan_tf.training.callbacks import Evaluate, Progress
    from fm_gan_tf.training.clock import Clock
    from fm_gan_tf.training.loop import Callback, fit
    from fm_gan_tf.training.objective import Objective, Player
    from fm_gan_tf.training.weights import named_weights

__all__ = [
    "Callback",
    "Clock",
    "Evaluate",
    "Objective",
    "Player",
    "Progress",
    "fit",
    "named_weights",
]

_MODULES = {
    "Callback": "loop",
    "Clock": "clock",
    "Evaluate": "callbacks",
    "Objective": "objective",
    "Player": "objective",
    "Progress": "callbacks",
    "fit": "loop",
    "named_weights": "weights",
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that reading `training.settings` needs no TensorFlow."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
