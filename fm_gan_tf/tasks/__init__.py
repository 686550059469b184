"""The tasks. None imports another.

In each, `config.py` says what its modes are given, without importing TensorFlow, and `task.py` has
the main modes and `load`.
"""

import importlib
from typing import Any

from fm_gan_tf.messages import UserError
from fm_gan_tf.training.run_folder import RunFolder

TASKS = ("decipher", "generate", "style_transfer")


def load_run(folder: str) -> Any:
    run = RunFolder.open(folder)
    if (task := run.config["task"]) not in TASKS:
        raise UserError(f"{folder} holds a run of an unknown task, {task!r}.")
    return importlib.import_module(f"fm_gan_tf.tasks.{task}.task").load(run)
