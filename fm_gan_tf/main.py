"""The command line: turns flags into settings and hands them to a task."""

import os
import re
import shlex
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from absl import flags

from fm_gan_tf import storage, tasks
from fm_gan_tf.messages import Interrupted, UserError, note, quiet_imports
from fm_gan_tf.settings import Options, Settings

USAGE = "Usage: python -m fm_gan_tf.main --task=TASK [--mode=MODE] [--method=METHOD] [flags]"
_DEFINERS: dict[type, Any] = {
    bool: flags.DEFINE_boolean,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    str: flags.DEFINE_string,
}


def _define_flags() -> flags.FlagValues:
    """Every flag defaults to None here, because its real default depends on the method."""
    values = flags.FlagValues()
    values.set_gnu_getopt()
    for groups in tasks.help_sections().values():
        for group in groups:
            for name, declaration in group.declarations().items():
                if name not in values:
                    define = _DEFINERS[group.value_type(name)]
                    define(name, None, declaration.help, flag_values=values)
    return values


def _find_flagfile(name: str) -> str:
    """A path of the user's, or else the name of a flagfile that ships with the package."""
    package = Path(__file__).parent
    folder = package / "flagfiles" if (package / "flagfiles").is_dir() else package.parent / "flags"
    shipped = folder / Path(name.removeprefix("flags/")).with_suffix(".cfg")
    for candidate in (Path(name).expanduser(), shipped):
        if candidate.is_file():
            storage.protect(storage.path_of(candidate), "flagfile")
            return str(candidate)
    known = ", ".join(sorted(path.stem for path in folder.glob("*.cfg")))
    raise UserError(f"--flagfile: {name} does not exist. These ship with the package: {known}.")


def parse(arguments: Sequence[str]) -> Options:
    values = _define_flags()
    expanded, remaining = [], iter(arguments)
    for argument in remaining:
        if match := re.fullmatch(r"--?flagfile(?:=(.*))?", argument):
            argument = "--flagfile=" + _find_flagfile(match[1] or next(remaining, "(none)"))
        expanded.append(argument)
    try:
        _, *stray = values(["fm_gan_tf", *expanded])
    except flags.Error as error:
        raise UserError(str(error)) from None
    if stray:
        raise UserError(f"Unexpected argument {stray[0]!r}. Flags are written --name=value.")
    return Options({name: values[name].value for name in values if values[name].present})


def _describe(group: type[Settings], described: set[str]) -> list[str]:
    lines, repeated = ["", f"  {(group.__doc__ or '').splitlines()[0]}"], []
    for name, declaration in group.declarations().items():
        default = getattr(group, name)
        usage = f"--{name}" if default is None else f"--{name}={default}"
        if declaration.help in described:
            repeated.append(usage)
            continue
        described.add(declaration.help)
        choices = f" One of: {', '.join(declaration.choices)}." if declaration.choices else ""
        lines += _wrap(f"{usage}  {declaration.help}{choices}")
    return lines + (_wrap("As above: " + " ".join(repeated)) if repeated else [])


def _wrap(text: str) -> list[str]:
    return textwrap.wrap(
        text, 100, initial_indent=" " * 4, subsequent_indent=" " * 8, break_on_hyphens=False
    )


def help_text() -> str:
    lines = [USAGE, "--flagfile=FILE reads flags from a file of yours or one shipped in flags/."]
    described: set[str] = set()
    for title, groups in tasks.help_sections().items():
        lines += ["", title]
        for group in groups:
            lines += _describe(group, described)
    return "\n".join(lines)


def _how_to_resume(arguments: Sequence[str], stop: Interrupted) -> str:
    if stop.overwriting or not parse(arguments).given.get("overwrite_output"):
        return "The same command resumes from it."
    kept = [flag for flag in arguments if not re.match(r"--?overwrite_output\b", flag)]
    if parse(kept).given.get("overwrite_output"):  # in a flagfile
        kept.append("--nooverwrite_output")
    return f"To resume from it:\n  python -m fm_gan_tf.main {shlex.join(kept)}"


def main(arguments: Sequence[str]) -> int:
    """Runs one command and returns its exit status."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # Otherwise each step returns its large buffers to the system, and faults them in again.
    os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
    try:
        if not arguments or {"-h", "--help", "--helpfull", "--helpshort"} & set(arguments):
            print(help_text(), flush=True)
            return 0
        with storage.protecting_inputs():
            options = parse(arguments)
            with quiet_imports():
                mode = tasks.find_mode(options)
            mode(options)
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
        elif isinstance(error, UserError | OSError):
            note(f"Error: {error}")
        else:
            raise
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
