"""Turns a run of an earlier format into one of today's. Nothing else knows of earlier formats.

It changes nothing on disk, so a read-only run opens too. Training stores the result.
"""

from typing import Any

import numpy as np
from etils import epath

from fm_gan_tf.runs.migrations import decipher, generate, style_transfer, text

FORMAT_VERSION = 3

_OF_TASK = {"decipher": decipher, "generate": generate, "style_transfer": style_transfer}


def upgrade_config(config: dict[str, Any], folder: epath.Path) -> None:
    """Changes the content of the `config.json` in `folder`, one format at a time."""
    # A judge's run belongs to no task.
    task = _OF_TASK.get(config["task"])
    if config["format_version"] == 1:
        _rename_weight(config["settings"])
        text.to_format_2(config)
        if task:
            task.to_format_2(config)
        config["format_version"] = 2
    if config["format_version"] == 2:
        config.setdefault("unfinished", not (folder / "metrics.json").exists())
        config["in_budget"] = False  # A time limit covered only a run's last stage.
        text.to_format_3(config)
        if task:
            task.to_format_3(config)
        config["format_version"] = 3


def _rename_weight(settings: dict[str, Any]) -> None:
    weight = settings.pop("fmd_weight", None)
    if weight is not None:
        settings.setdefault("adversarial_weight", weight)


def upgrade_arrays(name: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    if name == "held_out.npz":
        arrays.setdefault("rare_share", np.array(0.0))
    return arrays
