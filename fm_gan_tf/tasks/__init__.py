"""The tasks, and the dispatch of a command to one of them.

A task is a package. Its `settings` lists its `GROUPS`, `METHODS` and `MODES` without importing
TensorFlow. `MODES` names the module that has each mode's function, and `task` has `load`.
"""

import importlib
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Options, Settings
from fm_gan_tf.tasks.command import TASKS, Command, Output, PredictFiles
from fm_gan_tf.training.run_folder import RunFolder
from fm_gan_tf.training.settings import DeviceSettings, RunSettings


def _module(task: str, name: str) -> ModuleType:
    return importlib.import_module(f"fm_gan_tf.tasks.{task}.{name}")


def help_sections() -> dict[str, Sequence[type[Settings]]]:
    sections: dict[str, Sequence[type[Settings]]] = {
        "ALL TASKS": (Command, Output, RunSettings, PredictFiles, TextReader, DeviceSettings)
    }
    for task in TASKS:
        settings = _module(task, "settings")
        methods, modes = ", ".join(settings.METHODS), ", ".join(settings.MODES)
        sections[f"--task={task}\n  Methods: {methods}\n  Modes: {modes}"] = settings.GROUPS
    return sections


def find_mode(options: Options) -> Callable[[Options], None]:
    command = options.take(Command)
    if command.task is None:
        raise UserError(f"--task is needed: one of {', '.join(TASKS)}. See --help.")
    modes = _module(command.task, "settings").MODES
    if command.mode not in modes:
        raise UserError(
            f"--task={command.task} has no mode {command.mode!r}; it has {', '.join(modes)}."
        )
    return getattr(_module(command.task, modes[command.mode]), command.mode)


def load_run(folder: str) -> Any:
    run_folder = RunFolder.open(folder)
    task = run_folder.config["task"]
    if task not in TASKS:
        raise UserError(f"{folder} holds a run of an unknown task, {task!r}.")
    return _module(task, "task").load(run_folder)
