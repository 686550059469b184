"""The texts of --help and --helpfull."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fm_gan_tf.cli.common import Output
from fm_gan_tf.cli.flags import COMMON, TASK_OF
from fm_gan_tf.settings import ALIASES, Settings
from fm_gan_tf.training.config import ExportSettings
from fm_gan_tf.training.settings import DeviceSettings, RunSettings

PROGRAM = "python -m fm_gan_tf.main"
_USAGE = f"Usage: {PROGRAM} --task=TASK [--mode=MODE] [--method=METHOD] [flags]"
_SPECIAL = (
    "--flagfile=FILE  Read flags from a file of yours, or one shipped in flags/. Later flags win.",
    "--help  With --task, that task's modes, examples and everyday flags.",
    "--helpfull  Every flag.",
    "--version  The version.",
)


def _flag(group: Settings | type[Settings], name: str) -> str:
    declaration, default = group.declarations()[name], getattr(group, name)
    choices = f" One of: {', '.join(declaration.choices)}." if declaration.choices else ""
    return f"--{name}{'' if default is None else f'={default}'}  {declaration.help}{choices}"


def _wrapped(lines: Iterable[str]) -> list[str]:
    indents = {"initial_indent": "  ", "subsequent_indent": " " * 6}
    wrapper = textwrap.TextWrapper(100, break_on_hyphens=False, **indents)  # type: ignore[arg-type]
    return [part for line in lines for part in wrapper.wrap(line)]


def _listing(title: str, entries: Mapping[str, Any]) -> list[str]:
    width = max(map(len, entries))
    return ["", title, *(f"  {name:{width}}  {x.description}" for name, x in entries.items())]


def overview() -> str:
    start = ["", "To start:", f"  {PROGRAM} --task=decipher", f"  {PROGRAM} --task=generate --help"]
    return "\n".join([_USAGE, *_listing("Tasks:", TASK_OF), *start, "", *_wrapped(_SPECIAL)])


def task_help(name: str) -> str:
    task = TASK_OF[name]
    lines = [_USAGE.replace("TASK", name), task.description]
    lines += _listing("Modes (the first is the default):", task.modes)
    lines += _listing("Methods (the first is the default):", task.methods)
    lines += ["", f"Examples, after {PROGRAM}:", *(f"  {example}" for example in task.examples)]
    common: dict[str, Sequence[tuple[Settings, str]]] = {
        "The run": [(Output(), "output_dir"), (RunSettings(), "seed overwrite_output")],
        "Devices": [(DeviceSettings(), "num_gpus tpu")],
        "Exporting": [(ExportSettings(), "export_dir export_format")],
    }
    for title, entries in {**task.everyday, **common}.items():
        shown = (_flag(group, flag) for group, flags in entries for flag in flags.split())
        lines += ["", f"{title}:", *_wrapped(shown)]
    return "\n".join([*lines, "", *_wrapped(_SPECIAL)])


def full_help() -> str:
    """A line for each flag. Within a task, it is repeated only where its default differs."""
    lines = [_USAGE, "", *_SPECIAL]
    lines += [f"--{old}  An earlier name of --{new}." for old, new in ALIASES.items()]
    sections = [("all tasks", COMMON), *((name, task.groups) for name, task in TASK_OF.items())]
    for section, groups in sections:
        listed: set[str] = set()
        for group in groups:
            flags = [_flag(group, name) for name in group.declarations()]
            if fresh := [flag for flag in flags if flag not in listed]:
                lines += ["", f"[{section}] {(group.__doc__ or '').splitlines()[0]}", *fresh]
            listed.update(flags)
    return "\n".join(lines)
