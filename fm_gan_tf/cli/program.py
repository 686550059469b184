"""The command line: flags to a command, its result to stdout, and any failure to one message."""

import contextlib
import io
import json
import os
import re
import shlex
import sys
from collections.abc import Sequence

from fm_gan_tf import privacy, storage
from fm_gan_tf.cli.flags import parse
from fm_gan_tf.cli.help import PROGRAM, full_help, overview, task_help
from fm_gan_tf.commands import Command, find_task
from fm_gan_tf.messages import HIDES_IMPORT_LOGS, Interrupted, UserError, note
from fm_gan_tf.version import __version__

_HELP = {"-h", "--help", "--helpshort", "--helpfull"}


def _information(arguments: Sequence[str]) -> str | None:
    """What the arguments ask to be printed, if that is all that they ask."""
    if "--version" in arguments:
        return f"fm_gan_tf {__version__}"
    if arguments and not _HELP.intersection(arguments):
        return None
    task = None
    with contextlib.suppress(UserError):  # A mistake beside --help should not hide the help.
        task = find_task(parse([flag for flag in arguments if flag not in _HELP]))
    if "--helpfull" in arguments:
        return full_help(task)
    return task_help(task) if task else overview()


def _run(arguments: Sequence[str]) -> None:
    text = _information(arguments)
    if text:
        print(text, flush=True)
        return
    command = Command.of(parse(arguments))
    if command.training:
        print(command.training.headline, flush=True)
    result = command.run()
    if result is None:
        return
    print(json.dumps(result, indent=1) if isinstance(result, dict) else result.text)
    if command.training:
        folder = shlex.quote(str(storage.path_of(command.training.output_dir)))
        print(f"\nTo see the run:\n  tensorboard --logdir {folder}")


def _how_to_resume(arguments: Sequence[str], stop: Interrupted) -> str:
    if stop.overwriting or not parse(arguments).given.get("overwrite_output"):
        return "The same command resumes from it."
    kept = [flag for flag in arguments if not re.match(r"--?overwrite_output\b", flag)]
    if parse(kept).given.get("overwrite_output"):  # A flagfile has it.
        kept.append("--nooverwrite_output")
    return f"To resume from it:\n  {PROGRAM} {shlex.join(kept)}"


def main(arguments: Sequence[str]) -> int:
    """Runs one command and returns its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A report may quote text that the locale lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    hiding = HIDES_IMPORT_LOGS.set(True)
    try:
        with privacy.protecting_inputs():
            _run(arguments)
    except BrokenPipeError:  # A reader such as `head` has seen enough.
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
    finally:
        HIDES_IMPORT_LOGS.reset(hiding)
    return 0
