"""Runs one command, for Python and for the command line alike."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from fm_gan_tf import storage
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.messages import UserError, import_code, note
from fm_gan_tf.settings import Options, Settings, setting
from fm_gan_tf.tasks.decipher import config as decipher
from fm_gan_tf.tasks.generate import config as generate
from fm_gan_tf.tasks.modes import Output
from fm_gan_tf.tasks.style_transfer import config as style_transfer
from fm_gan_tf.training.config import ExportSettings, PredictFiles, TrainConfig
from fm_gan_tf.training.run_files import is_run
from fm_gan_tf.training.run_folder import RunFolder
from fm_gan_tf.training.settings import DeviceSettings, RunSettings

TASKS = {
    "decipher": decipher.TASK,
    "generate": generate.TASK,
    "style_transfer": style_transfer.TASK,
}


class Choice(Settings):
    """The command"""

    task: str | None = setting(None, "What to work on; a run knows its own.", choices=tuple(TASKS))
    mode: str = setting("train", "What to do; each task lists its modes.")


class SearchSettings(Settings):
    """--mode=search"""

    vary: str | None = setting(None, "FLAG=VALUE,VALUE: the values to try. Give it for each flag.")


COMMON: Sequence[Settings] = (
    *(Choice(), Output(), RunSettings(), SearchSettings()),
    *(PredictFiles(), ExportSettings(), TextReader(), DeviceSettings()),
)
_GROUPS = (*COMMON, *(group for task in TASKS.values() for group in task.groups))
FLAGS = {name: each for group in reversed(_GROUPS) for name, each in group.flags.items()}


def find_task(options: Options) -> str | None:
    """The flag's, or else that of the run in --output_dir."""
    choice, folder = Choice.pick(options.given), Output.pick(options.given).output_dir
    needs_run = choice.mode not in ("train", "search")
    if not choice.task and folder and (needs_run or is_run(storage.path_of(folder))):
        run = RunFolder.open(folder)
        options.implied |= {"task": run.config["task"], "method": run.config["method"]}
    return options.take(Choice()).task


@dataclasses.dataclass(frozen=True)
class Command:
    code: str
    arguments: list[Any]
    kept: dict[str, Any]  # the stored settings that a reader of the command would not expect

    @classmethod
    def of(cls, options: Options) -> "Command":
        """Checks every flag, before anything slow is imported."""
        if (task := find_task(options)) is None:
            raise UserError(f"--task is needed: one of {', '.join(TASKS)}. See --help.")
        name, modes = options.resolved["mode"], TASKS[task].modes
        if name not in modes:
            raise UserError(f"--task={task} has no mode {name!r}; it has {', '.join(modes)}.")
        parts = modes[name].parts
        arguments = [options.take(x) if isinstance(x, Settings) else x(options) for x in parts]
        kept = options.kept if name == "train" and options.any_given("task") else {}
        home = "" if modes[name].code.startswith("fm_gan_tf") else f"fm_gan_tf.tasks.{task}."
        command, context = cls(home + modes[name].code, arguments, kept), f"--mode={name}"
        if command.training:
            context = f"--method={command.training.method} on this data"
        elif any(isinstance(each, RunFolder) for each in arguments):
            context += "; the run knows its own settings"
        options.refuse_rest(context)
        return command

    @property
    def training(self) -> TrainConfig | None:
        return self.arguments[0] if self.code.endswith(":train") else None

    def run(self) -> Any:
        """Returns a `Report`, the scores of `--mode=score`, or None."""
        if self.kept:
            flags = " ".join(f"--{name}={value}" for name, value in self.kept.items())
            note(f"The run keeps its own {flags}. --overwrite_output starts a new one.")
        return import_code(self.code)(*self.arguments)
