"""How a task declares its modes, and the parts of a mode that all tasks share."""

import contextlib
import dataclasses
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from etils import epath

from fm_gan_tf import storage
from fm_gan_tf.data.text_column import PACKED
from fm_gan_tf.data.text_files import TextReader, split_paths
from fm_gan_tf.messages import Report, UserError, format_table
from fm_gan_tf.reports.rating import SummarySettings
from fm_gan_tf.settings import Given, Options, Settings, setting
from fm_gan_tf.training.config import ExportSettings, Method, PredictFiles
from fm_gan_tf.training.run_files import checkpoint_steps
from fm_gan_tf.training.run_folder import RunFolder, check_outside_runs
from fm_gan_tf.training.settings import DeviceSettings, RunSettings


class Output(Settings, lasts=False):
    """The run"""

    method: str | None = setting(None, "The task's first method by default.")
    output_dir: str | None = setting(None, "The run's folder; runs/TASK-METHOD by default.")


class CompareSettings(Settings):
    """--mode=compare"""

    inputs: str | None = setting(None, "The runs or files, with commas; each PATH or NAME=PATH.")
    output_dir: str | None = setting("runs/comparison", "Folder for the report and its plots.")

    def finish(self, report: Report, runs: Mapping[str, RunFolder]) -> Report:
        """Adds the settings in which the runs differ, and writes the report's files."""
        named = {
            name: {"method": run.config["method"]} | run.settings for name, run in runs.items()
        }
        table = [["setting", *runs]]
        for flag in dict.fromkeys(flag for settings in named.values() for flag in settings):
            values = {settings[flag] for settings in named.values() if flag in settings}
            if len(values) > 1 and flag not in ("output_dir", "overwrite_output"):
                table.append([f"--{flag}", *(str(each.get(flag, "")) for each in named.values())])
        report.text += f"\n\n{format_table(table)}" * (len(table) > 1)
        report.files["compare.txt"] = report.text + "\n"
        if self.output_dir:
            storage.write_report(self.output_dir, report.files)
            report.text += f"\n\nThe plots and compare.csv are in {self.output_dir}."
        return report


MODES = {
    "train": "Train a model, and score it on held-out text.",
    "search": "Train every combination of --vary, and choose by validation scores.",
    "solve": "Read one short cipher, with no training.",
    "evaluate": "Score a run again.",
    "predict": "Write text with a run: new sentences, or a file's translation or rewrite.",
    "prepare_data": "Write the data as training reads it.",
    "score": "Score any system's text.",
    "sweep": "Draw quality against diversity.",
    "compare": "Set runs and other systems side by side.",
    "rating_sheet": "Write a sheet for people to rate.",
    "rating_summary": "Summarise filled rating sheets.",
    "export": "Write a run's model for other programs.",
}


class Mode:
    """`code` is `module:function` within its task, and is imported only when it runs.

    It is given each of `parts`: a group of settings, or what a function makes of the options.
    """

    def __init__(self, code: str, *parts: Settings | Callable[[Options], Any]) -> None:
        self.code, self.parts = code, parts


@dataclasses.dataclass(frozen=True)
class Task:
    description: str
    methods: Mapping[str, Method]
    modes: Mapping[str, Mode]
    other_groups: Sequence[Settings]  # those that the modes' functions take
    # What a search may choose by, the best measure first, and whether higher is better.
    validation_scores: Mapping[str, bool]
    test_scores: Sequence[str]
    examples: Sequence[str]
    # For --help: under each heading, settings with their defaults, and which of them to show.
    everyday: Mapping[str, Sequence[tuple[Settings, str]]]

    @property
    def groups(self) -> list[Settings]:
        parts = (part for mode in self.modes.values() for part in mode.parts)
        methods = (method.settings for method in self.methods.values())
        return [*self.other_groups, *methods, *(x for x in parts if isinstance(x, Settings))]


def _folder(options: Options) -> str:
    output = options.take(Output())
    return output.output_dir or f"runs/{options.resolved['task']}-{output.method or 'fm_gan'}"


def training_fields(options: Options, methods: Mapping[str, Method]) -> dict[str, Any]:
    """Those of a `TrainConfig` that every task has. Take them first: they find the stored run."""
    task, folder, resumed = options.resolved["task"], _folder(options), None
    if options.resolved["mode"] == "train" and not options.given.get("overwrite_output"):
        with contextlib.suppress(UserError):  # training says what is wrong with the folder
            run = RunFolder.open(folder, task)
            if options.given.get("method") in (None, run.config["method"]):
                resumed = run if checkpoint_steps(run.path) else None
                # Settings that never reached a checkpoint may be why, so a full command drops them.
                if resumed or not options.any_given("task"):
                    options.stored = run.settings | {"method": run.config["method"]}
    if options.any_given("train_steps"):  # a new end replaces the old one
        options.implied["train_minutes"] = None
    method = options.resolved["method"] or options.stored.get("method") or next(iter(methods))
    if method not in methods:
        raise UserError(f"--task={task} has no method {method!r}; it has {', '.join(methods)}.")
    names = {"task": task, "method": method, "output_dir": folder}
    return names | {"run": options.take(RunSettings()), "resumed": resumed}


def with_devices(options: Options, defaults: Settings, presets: Any = None) -> dict[str, Any]:
    return {"settings": options.take(defaults, presets), "devices": options.take(DeviceSettings())}


def open_run(options: Options) -> RunFolder:
    """The existing run that the command names. `evaluate` scores it with its own settings."""
    run = RunFolder.open(folder := _folder(options), options.resolved["task"])
    if (method := options.given.get("method")) not in (None, run.config["method"]):
        raise UserError(f"{folder} holds a run of --method={run.config['method']}, not {method}.")
    if options.resolved["mode"] == "evaluate":
        options.stored = run.settings
    run.note_if_unfinished()
    return run


def predict_files(options: Options) -> PredictFiles:
    files = options.take(PredictFiles())
    if files.output_file != "-":
        check_outside_runs(files.output_file, "output_file")
    return files


def prepared_folder(options: Options) -> str:
    """For a task whose prepared data is text files. Take the data flags first."""
    options.refuse(["method"], "--mode=prepare_data")
    name = options.resolved.get("dataset", "text")
    return options.take(Output()).output_dir or f"tmp/dataset/{name}"


def named_systems(options: Options, reserved: str = "") -> dict[str, str]:
    """Each system's name and path, from --inputs."""
    inputs, named = options.given.get("inputs") or "", dict[str, str]()
    for entry in inputs.value if isinstance(inputs, Given) else split_paths(inputs):
        name, _, path = entry.partition("=")
        if isinstance(inputs, Given):
            name, path = entry, inputs.value[entry]
        elif not path or storage.path_of(entry).exists():
            path, file = entry, epath.Path(entry).name
            stem = re.sub(r"\.(txt|csv|tsv|jsonl)$", "", re.sub(PACKED, "", file))
            name = file if stem in named else stem
        if name in (*named, reserved):
            raise UserError(f"--inputs: two systems are named {name!r}. Write NAME=PATH.")
        named[name] = path
    if not named:
        raise UserError("--inputs is needed: run folders and sample files, with commas.")
    return named


def run_at(path: str, task: str) -> RunFolder | None:
    """The run that one of --inputs names, unless that is a file or lines of text."""
    is_folder = not isinstance(path, Given) and storage.path_of(path).is_dir()
    if run := RunFolder.open(path, task, flag="inputs") if is_folder else None:
        run.note_if_unfinished()
    return run


def _export_settings(options: Options) -> ExportSettings:
    if not (settings := options.take(ExportSettings())).export_dir:
        raise UserError("--export_dir is needed: the folder to write the model in.")
    return settings


def _every_flag(options: Options) -> dict[str, Any]:
    """Each run of a search checks them."""
    options.resolved |= options.given
    return options.given


EXPORT = Mode("task:export", open_run, _export_settings)
SEARCH = Mode("fm_gan_tf.searching:search", _every_flag)
RATING_SUMMARY = Mode("fm_gan_tf.reports.rating:rating_summary", SummarySettings(), TextReader())
