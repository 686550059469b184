"""The parts of a command that all tasks share."""

import dataclasses
import importlib
import os
import shlex
from collections.abc import Callable, Mapping
from typing import Any

from etils import epath

from fm_gan_tf import storage
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Options, Settings, setting
from fm_gan_tf.training.run_folder import RunFolder, check_outside_runs

TASKS = ("decipher", "generate", "style_transfer")


@dataclasses.dataclass(frozen=True)
class Command(Settings):
    """The command"""

    task: str | None = setting(None, "What to work on.", choices=TASKS, may_change=True)
    mode: str = setting("train", "What to do; each task lists its modes.", may_change=True)


@dataclasses.dataclass(frozen=True)
class Output(Settings):
    """The run"""

    method: str | None = setting(None, "The task's first method by default.", may_change=True)
    output_dir: str | None = setting(
        None, "The run's folder; runs/TASK-METHOD by default.", may_change=True
    )


@dataclasses.dataclass(frozen=True)
class PredictFiles(Settings):
    """--mode=predict"""

    input_file: str = setting("-", "Text to read, a sentence a line; - is stdin.")
    output_file: str = setting("-", "Where to write the text; - is stdout.")
    detokenize: bool = setting(False, "Write text as it is printed, not tokens with spaces.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.output_file != "-":
            check_outside_runs(self.output_file, "output_file")


@dataclasses.dataclass(frozen=True)
class Method:
    """A method's settings, and its code as `module:name`, imported only when it runs."""

    settings: type[Settings]
    implementation: str

    def load(self) -> Any:
        module, name = self.implementation.split(":")
        return getattr(importlib.import_module(f"fm_gan_tf.tasks.{module}"), name)


def choose_method(
    options: Options, methods: Mapping[str, Method], default: str | None = None
) -> tuple[str, str]:
    """The method's name and the folder of its run."""
    task, output = options.resolved["task"], options.take(Output)
    method = output.method or default or next(iter(methods))
    if method not in methods:
        raise UserError(f"--task={task} has no method {method!r}; it has {', '.join(methods)}.")
    return method, output.output_dir or f"runs/{task}-{method}"


def open_run(options: Options, methods: Mapping[str, Method]) -> RunFolder:
    """The existing run that the command names. Take every other group of settings first."""
    method, folder = choose_method(options, methods)
    options.refuse_rest(f"--mode={options.resolved['mode']}; the run knows its own settings")
    run = RunFolder.open(folder, options.resolved["task"])
    if options.any_given("method") and run.config["method"] != method:
        raise UserError(f"{folder} holds a run of --method={run.config['method']}, not {method}.")
    return run


def split_paths(text: str) -> list[str]:
    """A list with commas, or one path that has a comma in it."""
    if any(os.path.exists(os.path.expanduser(path)) for path in (text, text.partition("=")[2])):
        return [text]
    return list(filter(None, map(str.strip, text.split(","))))


def parse_inputs(inputs: str | None, reserved: str = "") -> dict[str, str]:
    """Each system's name and path, from --inputs."""
    named: dict[str, str] = {}
    for entry in split_paths(inputs or ""):
        name, _, path = entry.partition("=")
        if not path or epath.Path(entry).expanduser().exists():
            name, path = epath.Path(entry).name.removesuffix(".txt").removesuffix(".csv"), entry
        if name in (*named, reserved):
            raise UserError(f"--inputs: two systems are named {name!r}. Write NAME=PATH.")
        named[name] = path
    if not named:
        raise UserError("--inputs is needed: run folders and sample files, with commas.")
    return named


def prepare_files(
    options: Options, dataset: str | None, make: Callable[[], Mapping[str, str]]
) -> None:
    """--mode=prepare_data, for a task whose data is text files. Take the data flags first."""
    folder = options.take(Output).output_dir or f"tmp/dataset/{dataset or 'text'}"
    options.refuse(["method"], "--mode=prepare_data")
    options.refuse_rest("--mode=prepare_data")
    print(*storage.write_folder(folder, make(), replace=False), sep="\n")


def tensorboard_command(run: RunFolder) -> str:
    return f"tensorboard --logdir {shlex.quote(str(run.root))}"
