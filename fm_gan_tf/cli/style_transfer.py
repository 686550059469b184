"""From flags to the configs of the style_transfer task."""

import dataclasses

from fm_gan_tf.cli.common import (
    RATING_SUMMARY,
    Mode,
    Task,
    export_mode,
    named_systems,
    open_run,
    predict_files,
    prepared_folder,
    resumed_run,
    training_fields,
)
from fm_gan_tf.cli.options import Options
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.reports.rating import SheetSettings, SummarySettings
from fm_gan_tf.tasks.style_transfer.config import (
    METHODS,
    CompareConfig,
    EvaluateConfig,
    PredictConfig,
    PrepareConfig,
    ScoreConfig,
    SheetConfig,
    TransferConfig,
)
from fm_gan_tf.tasks.style_transfer.data.settings import (
    Limits,
    NamedData,
    OwnText,
    Source,
    StyleNames,
)
from fm_gan_tf.tasks.style_transfer.evaluation.settings import (
    COPY,
    CompareSettings,
    Controls,
    Direction,
    JudgeSettings,
    ScoreFiles,
    Search,
)
from fm_gan_tf.tasks.style_transfer.methods.settings import CaeSettings, FmGanSettings, MleSettings
from fm_gan_tf.training.config import PredictFiles
from fm_gan_tf.training.settings import DeviceSettings

_MODES = "fm_gan_tf.tasks.style_transfer.task"
_EVALUATION = "fm_gan_tf.tasks.style_transfer.evaluation"


def _source(options: Options) -> Source:
    own = options.any_given("style0_file", "style1_file")
    data = options.take(OwnText) if own else options.take(NamedData)
    if isinstance(data, NamedData) and data.dataset == "demo":
        options.refuse(["data_dir"], "--dataset=demo")
    return Source(data, options.take(TextReader), options.take(Limits))


def train(options: Options) -> TransferConfig:
    fields = training_fields(options, METHODS)
    source = _source(options)
    stored: dict[str, object] = {"edit_search": True}
    if resumed := resumed_run(options, fields["output_dir"]):
        # A run from before the edit search goes on without it, unless a flag asks for it.
        edits = resumed.settings.get("edit_search") or options.any_given("strength")
        stored = {"edit_search": edits, "style_names": resumed.settings.get("style_names")}
        if options.given.get("edit_search", True):
            stored["strength"] = resumed.settings.get("strength")
        source = dataclasses.replace(source, raw_rule=resumed.config["facts"]["tokenizer"]["rule"])
    fields |= {
        "source": source,
        "names": options.take(StyleNames, stored),
        "search": options.take(Search, stored),
        "settings": options.take(METHODS[fields["method"]].settings),
        "devices": options.take(DeviceSettings),
    }
    return TransferConfig(judge=options.take(JudgeSettings), **fields)


def evaluate(options: Options) -> EvaluateConfig:
    search, given = options.take(Search), options.take(JudgeSettings)
    run = open_run(options, METHODS)
    # The judge's size is the run's; where it is kept is the caller's business.
    stored = run.settings | {"judge_dir": given.judge_dir, "judge_model": given.judge_model}
    return EvaluateConfig(search, options.take(JudgeSettings, stored), run)


def predict(options: Options) -> PredictConfig:
    files, reader = predict_files(options), options.take(TextReader)
    style, search = options.take(Direction).target_style, options.take(Search)
    controls, run = options.take(Controls), open_run(options, METHODS)
    for flag in filter(options.any_given, Controls.declarations()):
        search = search.needing_edits(flag)
    return PredictConfig(
        files, reader, search, controls, StyleNames.number(style, run.settings), run
    )


def prepare_data(options: Options) -> PrepareConfig:
    return PrepareConfig(_source(options), prepared_folder(options))


def _text(options: Options) -> tuple[Source, bool]:
    named = options.any_given(*NamedData.declarations(), *OwnText.declarations())
    return _source(options), not named


def score(options: Options) -> ScoreConfig:
    files, style = options.take(ScoreFiles), options.take(Direction).target_style
    judge, text = options.take(JudgeSettings), _text(options)
    options.take(StyleNames)
    number = None if style is None else StyleNames.number(style, options.resolved)
    return ScoreConfig({"": files.input_file}, *text, files, number, judge)


def compare(options: Options) -> CompareConfig:
    text, settings = _text(options), options.take(CompareSettings)
    judge = options.take(JudgeSettings)
    return CompareConfig(named_systems(options, reserved=COPY), *text, settings, judge)


def rating_sheet(options: Options) -> SheetConfig:
    text, sheet = _text(options), options.take(SheetSettings)
    return SheetConfig(named_systems(options), *text, sheet)


TASK = Task(
    "Rewrite sentences in another style, learning from two unpaired piles of them.",
    METHODS,
    {
        "train": Mode("Train a rewriter, and score its transfers.", train, f"{_MODES}:train"),
        "evaluate": Mode("Score a run again.", evaluate, f"{_MODES}:evaluate"),
        "predict": Mode("Rewrite a file, or stdin.", predict, f"{_MODES}:predict"),
        "prepare_data": Mode("Write the tokenised text.", prepare_data, f"{_MODES}:prepare_data"),
        "score": Mode("Score any system's transfers.", score, f"{_EVALUATION}.comparing:score"),
        "compare": Mode("Set systems side by side.", compare, f"{_EVALUATION}.comparing:compare"),
        "rating_sheet": Mode(
            "Write a sheet for people to rate.", rating_sheet, f"{_EVALUATION}.rating:rating_sheet"
        ),
        "rating_summary": RATING_SUMMARY,
        "export": export_mode(METHODS, _MODES),
    },
    (
        *(NamedData, OwnText, StyleNames, Limits, MleSettings, CaeSettings, FmGanSettings),
        *(Search, Controls, Direction),
        *(JudgeSettings, ScoreFiles, CompareSettings, SheetSettings, SummarySettings),
    ),
    (
        "--flagfile=style_transfer_demo --output_dir=runs/styles",
        "--mode=predict --output_dir=runs/styles --target_style=1 --input_file=sentences.txt",
        "--task=style_transfer --style0_file=formal.txt --style1_file=casual.txt",
    ),
    {
        "The text": [
            (NamedData(), "dataset data_dir"),
            (OwnText(), "style0_file style1_file tokenizer lowercase"),
            (StyleNames(), "style_names"),
            (Limits(), "vocab_size"),
            (TextReader(), "encoding text_column"),
        ],
        "Training (the defaults are fm_gan's)": [
            (FmGanSettings(), "train_steps train_minutes batch_size learning_rate hidden_size"),
            (FmGanSettings(), "adversarial_weight marker_threshold"),
        ],
        "Rewriting": [
            (Direction(), "target_style"),
            (Search(), "strength edit_search beam_size"),
            (Controls(), "keep num_candidates confidence"),
            (PredictFiles(), "input_file output_file detokenize"),
        ],
        "Scoring": [
            (ScoreFiles(), "reference_file"),
            (CompareSettings(), "inputs"),
            (JudgeSettings(), "judge_dir judge_model"),
        ],
    },
)
