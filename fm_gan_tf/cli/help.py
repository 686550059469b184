"""The texts of --help and --helpfull. Neither imports TensorFlow."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fm_gan_tf.commands import TASKS, Choice
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.modes import MODES, Output, Room, SearchSettings
from fm_gan_tf.runs.config import ExportSettings, PredictFiles
from fm_gan_tf.runs.recipe import Recipe
from fm_gan_tf.settings import FLAGS, Settings
from fm_gan_tf.settings.flag import Flag
from fm_gan_tf.training.settings import DeviceSettings, LoopSettings, RunSettings

PROGRAM = "python -m fm_gan_tf.main"
_USAGE = f"Usage: {PROGRAM} --task=TASK [--mode=MODE] [--method=METHOD] [flags]"
_SPECIAL = (
    "--flagfile=FILE  Read flags from a file of yours, or one shipped in flags/. Later flags win.",
    "--help  With --task, that task's modes, examples and everyday flags.",
    "--helpfull  Every flag and recipe; with --task, those of that task.",
    "--version  The version.",
)
_COMMON_GROUPS = (
    Choice(),
    Output(),
    RunSettings(),
    SearchSettings(),
    PredictFiles(),
    ExportSettings(),
    TextReader(),
    DeviceSettings(),
    LoopSettings(),
)
_COMMON_EVERYDAY: dict[str, Sequence[tuple[Settings | Recipe, str]]] = {
    "The run": [(Output(), "output_dir"), (RunSettings(), "seed overwrite_output")],
    "Trying several settings": [(SearchSettings(), "vary")],
    "Devices": [(DeviceSettings(), "num_gpus tpu")],
    "Exporting": [(ExportSettings(), "export_dir export_format")],
}


def _describe(flag: Flag, default: Any = None) -> str:
    line = f"--{flag.name}"
    if default not in (None, ""):
        line += f"={default}"
    line += f"  {flag.help}"
    if flag.choices:
        line += f" One of: {', '.join(flag.choices)}."
    return line


def _describe_in(source: Settings | Recipe, name: str) -> str:
    if isinstance(source, Recipe):
        defaults = LoopSettings().values | source.written_defaults
        return _describe(FLAGS[name], defaults[name])
    return _describe(source.flags[name], source.values[name])


def _wrapped(lines: Iterable[str]) -> list[str]:
    wrapper = textwrap.TextWrapper(
        100, initial_indent="  ", subsequent_indent=" " * 6, break_on_hyphens=False
    )
    return [part for line in lines for part in wrapper.wrap(line)]


def _listing(title: str, entries: Mapping[str, str]) -> list[str]:
    width = max(map(len, entries))
    return ["", title, *(f"  {name:{width}}  {text}" for name, text in entries.items())]


def overview() -> str:
    lines = [_USAGE]
    lines += _listing("Tasks:", {task: rooms[0].description for task, rooms in TASKS.items()})
    lines += [
        "",
        "To start:",
        f"  {PROGRAM} --task=decipher",
        f"  {PROGRAM} --task=generate --help",
    ]
    lines += ["", *_wrapped(_SPECIAL)]
    return "\n".join(lines)


def task_help(task: str) -> str:
    rooms = TASKS[task]
    modes = {}
    for mode, text in MODES.items():
        if any(mode in room.modes for room in rooms):
            modes[mode] = text
    methods: dict[str, str] = {}
    everyday: dict[str, Sequence[tuple[Settings | Recipe, str]]] = {}
    examples = []
    for room in rooms:
        methods |= room.methods
        everyday |= room.everyday
        examples += [f"  {example}" for example in room.examples]
    lines = [_USAGE.replace("TASK", task), rooms[0].description]
    lines += _listing("Modes (the first is the default):", modes)
    lines += _listing("Methods (the first is the default):", methods)
    lines += ["", f"Examples, after {PROGRAM}:", *examples]
    for title, entries in (everyday | _COMMON_EVERYDAY).items():
        lines += ["", f"{title}:"]
        for source, names in entries:
            lines += _wrapped(_describe_in(source, name) for name in names.split())
    return "\n".join([*lines, "", *_wrapped(_SPECIAL)])


def full_help(chosen: str | None = None) -> str:
    lines = [_USAGE, "", *_SPECIAL]
    for task, rooms in TASKS.items():
        if chosen in (None, task):
            lines += _groups_help(task, rooms)
            lines += _recipes_help(task, rooms)
    return "\n".join(lines)


def _groups_help(task: str, rooms: Sequence[Room]) -> list[str]:
    """A line for each flag. It is repeated only where its default differs."""
    groups = [*_COMMON_GROUPS, *(group for room in rooms for group in room.groups)]
    lines: list[str] = []
    for part in (part for group in groups for part in group.parts()):
        described = [_describe_in(part, name) for name in part.own_flags()]
        fresh = [line for line in described if line not in lines]
        if fresh:
            title = (part.__doc__ or "").splitlines()[0]
            lines += ["", f"[{task}] {title}", *fresh]
    return lines


def _recipes_help(task: str, rooms: Sequence[Room]) -> list[str]:
    """What the recipes' flags mean, and then the defaults of each recipe."""
    recipes = [recipe for room in rooms for recipe in room.recipes]
    lines = ["", f"[{task}] The flags of its recipes"]
    for name, flag in FLAGS.items():
        if any(name in recipe.written_defaults for recipe in recipes):
            lines.append(_describe(flag))
    for recipe in recipes:
        flags = []
        for name, default in recipe.written_defaults.items():
            flags.append(f"--{name}" if default is None else f"--{name}={default}")
        lines += ["", f"[{task}] Recipe {recipe.name}. {recipe.summary}"]
        lines += _wrapped([" ".join(flags)])
    return lines
