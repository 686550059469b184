"""The texts of --help and --helpfull."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence

from fm_gan_tf.commands import COMMON, TASKS, SearchSettings
from fm_gan_tf.settings import Settings
from fm_gan_tf.tasks.modes import MODES, Output
from fm_gan_tf.training.config import ExportSettings
from fm_gan_tf.training.settings import DeviceSettings, RunSettings

PROGRAM = "python -m fm_gan_tf.main"
_USAGE = f"Usage: {PROGRAM} --task=TASK [--mode=MODE] [--method=METHOD] [flags]"
_SPECIAL = (
    "--flagfile=FILE  Read flags from a file of yours, or one shipped in flags/. Later flags win.",
    "--help  With --task, that task's modes, examples and everyday flags.",
    "--helpfull  Every flag; with --task, every flag of that task.",
    "--version  The version.",
)


def _flag(group: Settings, name: str) -> str:
    declaration, default = group.flags[name], group.values[name]
    choices = f" One of: {', '.join(declaration.choices)}." if declaration.choices else ""
    return f"--{name}{'' if default in (None, '') else f'={default}'}  {declaration.help}{choices}"


def _wrapped(lines: Iterable[str]) -> list[str]:
    indents = {"initial_indent": "  ", "subsequent_indent": " " * 6}
    wrapper = textwrap.TextWrapper(100, break_on_hyphens=False, **indents)  # type: ignore[arg-type]
    return [part for line in lines for part in wrapper.wrap(line)]


def _listing(title: str, entries: Mapping[str, str]) -> list[str]:
    width = max(map(len, entries))
    return ["", title, *(f"  {name:{width}}  {x}" for name, x in entries.items())]


def overview() -> str:
    tasks = {name: task.description for name, task in TASKS.items()}
    start = ["", "To start:", f"  {PROGRAM} --task=decipher", f"  {PROGRAM} --task=generate --help"]
    return "\n".join([_USAGE, *_listing("Tasks:", tasks), *start, "", *_wrapped(_SPECIAL)])


def task_help(name: str) -> str:
    task = TASKS[name]
    lines = [_USAGE.replace("TASK", name), task.description]
    lines += _listing(
        "Modes (the first is the default):", {mode: MODES[mode] for mode in task.modes}
    )
    methods = {method: x.description for method, x in task.methods.items()}
    lines += _listing("Methods (the first is the default):", methods)
    lines += ["", f"Examples, after {PROGRAM}:", *(f"  {example}" for example in task.examples)]
    common: dict[str, Sequence[tuple[Settings, str]]] = {
        "The run": [(Output(), "output_dir"), (RunSettings(), "seed overwrite_output")],
        "Trying several settings": [(SearchSettings(), "vary")],
        "Devices": [(DeviceSettings(), "num_gpus tpu")],
        "Exporting": [(ExportSettings(), "export_dir export_format")],
    }
    for title, entries in {**task.everyday, **common}.items():
        shown = (_flag(group, flag) for group, flags in entries for flag in flags.split())
        lines += ["", f"{title}:", *_wrapped(shown)]
    return "\n".join([*lines, "", *_wrapped(_SPECIAL)])


def full_help(chosen: str | None = None) -> str:
    """A line for each flag. Within a task, it is repeated only where its default differs."""
    lines = [_USAGE, "", *_SPECIAL]
    for name, task in TASKS.items():
        listed: set[str] = set()
        methods = {id(method.settings): f" --method={x}" for x, method in task.methods.items()}
        for group in (*COMMON, *task.groups) if chosen in (None, name) else ():
            for part in group.parts():
                flags = [_flag(part, flag) for flag in part.declared if flag in part.flags]
                if fresh := [flag for flag in flags if flag not in listed]:
                    title = (part.__doc__ or "").splitlines()[0]
                    lines += ["", f"[{name}{methods.get(id(group), '')}] {title}", *fresh]
                listed.update(flags)
    return "\n".join(lines)
