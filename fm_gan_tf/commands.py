"""Runs one command, for Python and for the command line alike."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from fm_gan_tf import modes, storage
from fm_gan_tf.decipher import config as decipher
from fm_gan_tf.generate import config as generate
from fm_gan_tf.messages import UserError, import_code, note
from fm_gan_tf.modes import Output, Room
from fm_gan_tf.runs.config import TrainConfig
from fm_gan_tf.runs.run_files import is_run
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.settings import Options, Settings
from fm_gan_tf.solver import config as solver
from fm_gan_tf.style_transfer import config as style_transfer
from fm_gan_tf.translation import config as translation

# The rooms that each --task leads to. The first is the task's own.
TASKS: dict[str, Sequence[Room]] = {
    "decipher": (decipher.ROOM, translation.ROOM, solver.ROOM),
    "generate": (generate.ROOM,),
    "style_transfer": (style_transfer.ROOM,),
}


class Choice(Settings):
    """The command"""

    task: str | None = None
    mode: str = "train"


def find_task(options: Options) -> str | None:
    """The flag's, or else that of the run in --output_dir."""
    choice = options.take(Choice())
    folder = Output.pick(options.given).output_dir
    if choice.task or not folder:
        return choice.task
    if choice.mode in ("train", "search") and not is_run(storage.path_of(folder)):
        return None
    return options.take(Choice(task=RunFolder.open(folder).config["task"])).task


def room_of(task: str, method: str | None) -> Room:
    for room in TASKS[task]:
        if method in room.methods:
            return room
    return TASKS[task][0]


def _choose_room(task: str, mode: str, options: Options) -> Room:
    method = modes.named_method(options)
    if method is None and task == "decipher" and translation.is_named_by_data(options):
        method = "translate"
    every_method = [name for room in TASKS[task] for name in room.methods]
    if options.any_given("method") and method not in every_method:
        raise UserError(
            f"--task={task} has no method {method!r}; it has {', '.join(every_method)}."
        )
    # A room without the mode leaves it to the others: `compare` takes translations too.
    for room in (room_of(task, method), *TASKS[task]):
        if mode in room.modes:
            return room
    every_mode = dict.fromkeys(name for room in TASKS[task] for name in room.modes)
    raise UserError(f"--task={task} has no mode {mode!r}; it has {', '.join(every_mode)}.")


@dataclasses.dataclass(frozen=True)
class Command:
    room: Room
    mode: str
    arguments: list[Any]
    kept: dict[str, Any]  # The stored settings that a reader of the command would not expect.

    @classmethod
    def of(cls, options: Options) -> "Command":
        """Checks every flag, before any data is read."""
        task = find_task(options)
        if task is None:
            raise UserError(f"--task is needed: one of {', '.join(TASKS)}. See --help.")
        mode = options.resolved["mode"]
        room = _choose_room(task, mode, options)
        arguments = []
        for part in room.modes[mode].parts:
            if isinstance(part, Settings):
                arguments.append(options.take(part))
            else:
                arguments.append(part(options))
        kept = options.kept if mode == "train" and options.any_given("task") else {}
        command = cls(room, mode, arguments, kept)
        options.refuse_rest(command._context)
        return command

    @property
    def _context(self) -> str:
        if self.training:
            return modes.describe_training(self.training)
        if any(isinstance(argument, RunFolder) for argument in self.arguments):
            return f"--mode={self.mode}; the run knows its own settings"
        return f"--mode={self.mode}"

    @property
    def training(self) -> TrainConfig | None:
        return self.arguments[0] if self.mode == "train" else None

    def run(self) -> Any:
        """Returns a `Report`, the scores of `--mode=score`, or None."""
        if self.kept:
            flags = " ".join(f"--{name}={value}" for name, value in self.kept.items())
            note(f"The run keeps its own {flags}. --overwrite_output starts a new one.")
        code = self.room.modes[self.mode].code
        if not code.startswith("fm_gan_tf."):
            code = f"{self.room.package}.{code}"
        return import_code(code)(*self.arguments)
