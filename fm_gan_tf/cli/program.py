"""Runs one command: flags to a config, the config to its mode, and any failure to one message."""

import contextlib
import io
import os
import pkgutil
import re
import shlex
import sys
from collections.abc import Sequence

import fm_gan_tf
from fm_gan_tf import storage
from fm_gan_tf.cli.common import Command, Mode
from fm_gan_tf.cli.flags import TASK_OF, parse
from fm_gan_tf.cli.help import PROGRAM, full_help, overview, task_help
from fm_gan_tf.cli.options import Options
from fm_gan_tf.messages import Interrupted, UserError, note, quiet_imports
from fm_gan_tf.settings import Config
from fm_gan_tf.training.config import TrainConfig
from fm_gan_tf.training.run_files import is_run
from fm_gan_tf.training.run_folder import RunFolder

_HELP = {"-h", "--help", "--helpshort"}


def _find_task(options: Options) -> str | None:
    """The flag's, or else that of the run in --output_dir, which also knows its method."""
    if not options.any_given("task") and options.any_given("output_dir"):
        folder = options.given["output_dir"]
        if options.given.get("mode", "train") != "train" or is_run(storage.path_of(folder)):
            run = RunFolder.open(folder)
            options.given["task"] = run.config["task"]
            if options.given.get("mode", "train") == "train":
                options.given.setdefault("method", run.config["method"])
    return options.take(Command).task


def configure(options: Options) -> tuple[Mode, Config]:
    if (task := _find_task(options)) is None:
        raise UserError(f"--task is needed: one of {', '.join(TASK_OF)}. See --help.")
    name, modes = options.resolved["mode"], TASK_OF[task].modes
    if name not in modes:
        raise UserError(f"--task={task} has no mode {name!r}; it has {', '.join(modes)}.")
    config = modes[name].configure(options)
    training = isinstance(config, TrainConfig) and f"--method={config.method} on this data"
    options.refuse_rest(training or f"--mode={name}")
    return modes[name], config


def _information(arguments: Sequence[str]) -> str | None:
    """What the arguments ask to be printed, if that is all that they ask."""
    if "--version" in arguments:
        return f"fm_gan_tf {fm_gan_tf.__version__}"
    if "--helpfull" in arguments:
        return full_help()
    if arguments and not _HELP.intersection(arguments):
        return None
    with contextlib.suppress(UserError):  # a mistake beside --help should not hide the help
        if task := _find_task(parse([flag for flag in arguments if flag not in _HELP])):
            return task_help(task)
    return overview()


def _run(arguments: Sequence[str]) -> None:
    if text := _information(arguments):
        print(text, flush=True)
        return
    mode, config = configure(parse(arguments))
    with quiet_imports():
        implementation = pkgutil.resolve_name(mode.implementation)
    if (run := implementation(config)) and run.writable:
        print(f"To see the run:\n  tensorboard --logdir {shlex.quote(str(run.root))}")


def _how_to_resume(arguments: Sequence[str], stop: Interrupted) -> str:
    if stop.overwriting or not parse(arguments).given.get("overwrite_output"):
        return "The same command resumes from it."
    kept = [flag for flag in arguments if not re.match(r"--?overwrite_output\b", flag)]
    if parse(kept).given.get("overwrite_output"):  # in a flagfile
        kept.append("--nooverwrite_output")
    return f"To resume from it:\n  {PROGRAM} {shlex.join(kept)}"


def main(arguments: Sequence[str]) -> int:
    """Runs one command and returns its exit status."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # Otherwise each step returns its large buffers to the system, and faults them in again.
    os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # or it takes a GPU's whole memory
    if isinstance(sys.stdout, io.TextIOWrapper):  # a report quotes text that the locale may lack
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with storage.protecting_inputs():
            _run(arguments)
    except BrokenPipeError:  # a reader such as `head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Interrupted as stop:
        note(f"{stop} {_how_to_resume(arguments, stop)}")
        return 130
    except KeyboardInterrupt:
        note("Interrupted.")
        return 130
    except Exception as error:
        if storage.is_full_disk(error):
            note(f"Error: The disk is full. Make room, and repeat the command. ({error})")
        elif isinstance(error, MemoryError):
            note(f"Error: There is not enough memory for this much data. {error}".strip())
        elif isinstance(error, UserError | OSError):
            note(f"Error: {error}")
        else:
            raise
        return 1
    return 0
