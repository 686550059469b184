"""The parts of a command that all tasks share."""

import contextlib
import dataclasses
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from etils import epath

from fm_gan_tf import storage
from fm_gan_tf.cli.options import Options
from fm_gan_tf.data.text_files import TextReader, split_paths
from fm_gan_tf.data.tokenizer import FIRST_WORDS_RULE
from fm_gan_tf.messages import UserError
from fm_gan_tf.reports.rating import SummaryConfig, SummarySettings
from fm_gan_tf.settings import Config, Settings, setting
from fm_gan_tf.tasks import TASKS
from fm_gan_tf.training.config import ExportConfig, ExportSettings, Method, PredictFiles
from fm_gan_tf.training.run_files import holds_training
from fm_gan_tf.training.run_folder import RunFolder, check_outside_runs
from fm_gan_tf.training.settings import RunSettings


@dataclasses.dataclass(frozen=True)
class Command(Settings):
    """The command"""

    task: str | None = setting(None, "What to work on; a run knows its own.", choices=TASKS)
    mode: str = setting("train", "What to do; each task lists its modes.")


@dataclasses.dataclass(frozen=True)
class Output(Settings):
    """The run"""

    method: str | None = setting(None, "The task's first method by default.")
    output_dir: str | None = setting(None, "The run's folder; runs/TASK-METHOD by default.")


@dataclasses.dataclass(frozen=True)
class Mode:
    description: str
    configure: Callable[[Options], Config]
    implementation: str  # `module:function`, imported only when it runs


@dataclasses.dataclass(frozen=True)
class Task:
    """All that the command line knows of a task."""

    description: str
    methods: Mapping[str, Method]
    modes: Mapping[str, Mode]
    groups: Sequence[type[Settings]]
    examples: Sequence[str]
    # For --help: under each heading, settings with their defaults, and which of them to show.
    everyday: Mapping[str, Sequence[tuple[Settings, str]]]


def choose_method(options: Options, methods: Mapping[str, Method]) -> tuple[str, str]:
    """The method's name and the folder of its run."""
    task, output = options.resolved["task"], options.take(Output)
    method = output.method or next(iter(methods))
    if method not in methods:
        raise UserError(f"--task={task} has no method {method!r}; it has {', '.join(methods)}.")
    return method, output.output_dir or f"runs/{task}-{method}"


def _trained_run(options: Options, folder: str | None) -> RunFolder | None:
    with contextlib.suppress(UserError):  # training says what is wrong with the folder
        run = RunFolder.open(folder, options.resolved["task"]) if folder else None
        return run if run and holds_training(run.path) else None
    return None


def resumed_run(options: Options, folder: str) -> RunFolder | None:
    """The run that this command trains on from, if any."""
    resumes = options.resolved["mode"] == "train" and not options.given.get("overwrite_output")
    return _trained_run(options, folder) if resumes else None


def _read_as_before(options: Options, resumed: RunFolder | None) -> None:
    """The command that began a run must find the same text in its files in any later release."""
    if resumed and resumed.settings.get("whole_lines") and not options.any_given("text_column"):
        options.inherited["whole_lines"] = True
    earlier = resumed or _trained_run(options, options.given.get("init_checkpoint"))
    if earlier and earlier.settings.get("tokenizer") == FIRST_WORDS_RULE:
        options.inherited["tokenizer"] = FIRST_WORDS_RULE
        if options.given.get("tokenizer") == "words":
            options.given["tokenizer"] = FIRST_WORDS_RULE


def training_fields(options: Options, methods: Mapping[str, Method]) -> dict[str, Any]:
    """Those of a `TrainConfig` that do not depend on the method."""
    method, folder = choose_method(options, methods)
    task, run = options.resolved["task"], options.take(RunSettings)
    _read_as_before(options, resumed_run(options, folder))
    return {"task": task, "method": method, "output_dir": folder, "run": run}


def open_run(options: Options, methods: Mapping[str, Method]) -> RunFolder:
    """The existing run that the command names. Take every other group of settings first."""
    method, folder = choose_method(options, methods)
    options.refuse_rest(f"--mode={options.resolved['mode']}; the run knows its own settings")
    run = RunFolder.open(folder, options.resolved["task"])
    if options.any_given("method") and run.config["method"] != method:
        raise UserError(f"{folder} holds a run of --method={run.config['method']}, not {method}.")
    return run


def predict_files(options: Options) -> PredictFiles:
    files = options.take(PredictFiles)
    if files.output_file != "-":
        check_outside_runs(files.output_file, "output_file")
    return files


def prepared_folder(options: Options) -> str:
    """For a task whose prepared data is text files. Take the data flags first."""
    options.refuse(["method"], "--mode=prepare_data")
    name = options.resolved.get("dataset", "text")
    return options.take(Output).output_dir or f"tmp/dataset/{name}"


def named_systems(options: Options, reserved: str = "") -> dict[str, str]:
    """Each system's name and path, from --inputs. Take every group of settings first."""
    options.refuse_rest(f"--mode={options.resolved['mode']}")
    named: dict[str, str] = {}
    for entry in split_paths(options.resolved["inputs"] or ""):
        name, _, path = entry.partition("=")
        if not path or storage.path_of(entry).exists():
            path, file = entry, epath.Path(entry).name
            stem = re.sub(r"(\.(txt|csv|tsv|jsonl))?(\.gz)?$", "", file)
            name = file if stem in named else stem
        if name in (*named, reserved):
            raise UserError(f"--inputs: two systems are named {name!r}. Write NAME=PATH.")
        named[name] = path
    if not named:
        raise UserError("--inputs is needed: run folders and sample files, with commas.")
    return named


def export_mode(methods: Mapping[str, Method], module: str) -> Mode:
    def configure(options: Options) -> ExportConfig:
        export, run = options.take(ExportSettings), open_run(options, methods)
        if not export.export_dir:
            raise UserError("--export_dir is needed: the folder to write the model in.")
        return ExportConfig(run, export.export_dir, export)

    return Mode("Write a run's model for other programs.", configure, f"{module}:export")


RATING_SUMMARY = Mode(
    "Summarise filled rating sheets.",
    lambda options: SummaryConfig(options.take(SummarySettings), options.take(TextReader)),
    "fm_gan_tf.reports.rating:rating_summary",
)
