"""How a room declares its modes, and the parts of a mode that all rooms share."""

import contextlib
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.messages import UserError
from fm_gan_tf.reports.rating import SummarySettings
from fm_gan_tf.runs.config import ExportSettings, PredictFiles, TrainConfig
from fm_gan_tf.runs.recipe import Recipe
from fm_gan_tf.runs.run_files import checkpoint_steps
from fm_gan_tf.runs.run_folder import RunFolder, check_outside_runs
from fm_gan_tf.settings import Options, Settings
from fm_gan_tf.training.settings import RunSettings

DEFAULT_METHOD = "fm_gan"  # Of every task.
MODES = {
    "train": "Train a model, and score it on held-out text.",
    "search": "Train every combination of --vary, and choose by validation scores.",
    "solve": "Read one short cipher, with no training.",
    "evaluate": "Score a run again.",
    "predict": "Write text with a run: new sentences, or a file's translation or rewrite.",
    "prepare_data": "Write the data as training reads it.",
    "score": "Score any system's text.",
    "choose": "Pick the samples that together are most like a reference text.",
    "sweep": "Draw quality against diversity.",
    "compare": "Set runs and other systems side by side.",
    "rating_sheet": "Write a sheet for people to rate.",
    "rating_summary": "Summarise filled rating sheets.",
    "export": "Write a run's model for other programs.",
}


class Output(Settings):
    """The run"""

    method: str | None = None
    output_dir: str | None = None


class SearchSettings(Settings):
    """--mode=search"""

    vary: str | None = None


class Mode:
    """`code` is `module:function` within its room, and is imported only when it runs.

    It is given each of `parts`: a group of settings, or what a function makes of the options.
    """

    def __init__(self, code: str, *parts: Settings | Callable[[Options], Any]) -> None:
        self.code = code
        self.parts = parts


@dataclasses.dataclass(frozen=True, kw_only=True)
class Room:
    """A package that serves commands. Declaring one imports no TensorFlow."""

    package: str
    modes: Mapping[str, Mode]
    description: str = ""
    methods: Mapping[str, str] = dataclasses.field(default_factory=dict)  # With what each is.
    recipes: Sequence[Recipe] = ()
    # For --helpfull: the groups that the modes' functions take.
    other_groups: Sequence[Settings] = ()
    # What a search may choose by, the best measure first, and whether higher is better.
    validation_scores: Mapping[str, bool] = dataclasses.field(default_factory=dict)
    test_scores: Sequence[str] = ()  # What a search, and a printed run, show.
    examples: Sequence[str] = ()
    # For --help: under each heading, where defaults come from, and which of those flags to show.
    everyday: Mapping[str, Sequence[tuple[Settings | Recipe, str]]] = dataclasses.field(
        default_factory=dict
    )

    @property
    def groups(self) -> list[Settings]:
        groups = list(self.other_groups)
        for mode in self.modes.values():
            groups += [part for part in mode.parts if isinstance(part, Settings)]
        return groups


def _folder(options: Options, default_method: str = DEFAULT_METHOD) -> str:
    output = options.take(Output())
    return output.output_dir or f"runs/{options.resolved['task']}-{output.method or default_method}"


def _run_in(folder: str, options: Options) -> RunFolder | None:
    """None if the folder holds no run of this task. Training says what is wrong with it."""
    with contextlib.suppress(UserError):
        return RunFolder.open(folder, options.resolved["task"])
    return None


def named_method(options: Options) -> str | None:
    """--method, or else that of the run in --output_dir, unless a whole command replaces it."""
    output = Output.pick(options.given)
    if output.method or not output.output_dir:
        return output.method
    if options.any_given("task") and options.given.get("overwrite_output"):
        return None
    run = _run_in(output.output_dir, options)
    if run is None:
        return None
    is_training = options.resolved["mode"] == "train"
    if is_training and options.any_given("task") and not checkpoint_steps(run.path):
        return None
    return run.config["method"]


def _stored_run(folder: str, method: str, options: Options) -> RunFolder | None:
    """The run whose settings a training command goes on with."""
    if options.resolved["mode"] != "train" or options.given.get("overwrite_output"):
        return None
    run = _run_in(folder, options)
    if run is None or run.config["method"] != method:
        return None
    # Settings that never reached a checkpoint may be why, so a whole command drops them.
    if options.any_given("task") and not checkpoint_steps(run.path):
        return None
    return run


def training_fields(options: Options, default_method: str = DEFAULT_METHOD) -> dict[str, Any]:
    """Those of a `TrainConfig` that every room has. Take them first: they find the stored run."""
    method = named_method(options) or default_method
    folder = _folder(options, default_method)
    stored = _stored_run(folder, method, options)
    resumed = None
    if stored:
        options.stored = dict(stored.settings)
        if options.any_given("train_steps"):  # A new budget replaces the stored one, whole.
            options.stored.pop("train_minutes", None)
        if checkpoint_steps(stored.path):
            resumed = stored
    return {
        "task": options.resolved["task"],
        "method": method,
        "output_dir": folder,
        "run": options.take(RunSettings()),
        "stored": stored,
        "resumed": resumed,
    }


def describe_training(config: TrainConfig) -> str:
    """Completes the sentence "This flag has no effect with"."""
    assert config.recipe
    return f"--method={config.method} on this data, whose recipe is {config.recipe.name}"


def open_run(options: Options) -> RunFolder:
    """The existing run that the command names. `evaluate` scores it with its own settings."""
    folder = _folder(options)
    run = RunFolder.open(folder, options.resolved["task"])
    method = options.given.get("method")
    if method not in (None, run.config["method"]):
        raise UserError(f"{folder} holds a run of --method={run.config['method']}, not {method}.")
    if options.resolved["mode"] == "evaluate":
        options.stored = dict(run.settings)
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


def _export_settings(options: Options) -> ExportSettings:
    settings = options.take(ExportSettings())
    if not settings.export_dir:
        raise UserError("--export_dir is needed: the folder to write the model in.")
    return settings


def _every_flag(options: Options) -> dict[str, Any]:
    """Each run of a search checks them."""
    options.accept(*options.given)
    return options.given | {"task": options.resolved["task"]}


EXPORT = Mode("task:export", open_run, _export_settings)
SEARCH = Mode("fm_gan_tf.searching:search", _every_flag)
RATING_SUMMARY = Mode("fm_gan_tf.reports.rating:rating_summary", SummarySettings(), TextReader())
