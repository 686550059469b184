"""The style_transfer task's modes, and the choice of its recipe."""

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

from fm_gan_tf import modes
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.messages import UserError
from fm_gan_tf.modes import Mode, Room
from fm_gan_tf.reports.rating import SheetSettings
from fm_gan_tf.reports.systems import CompareSettings, named_systems
from fm_gan_tf.runs.config import PredictFiles, TrainConfig
from fm_gan_tf.runs.recipe import Recipe
from fm_gan_tf.settings import Options
from fm_gan_tf.style_transfer.settings import (
    COPY,
    INFILL,
    Architecture,
    Controls,
    Direction,
    JudgeSettings,
    NamedData,
    OwnText,
    ScoreFiles,
    Search,
    Source,
    StyleNames,
    needs_the_edit_search,
)
from fm_gan_tf.training.settings import DeviceSettings, TrainingSettings

_RECIPES = "fm_gan_tf.style_transfer.recipes"
_METHODS = {
    "fm_gan": "The critics are FMD.",
    "cae": "The cross-aligned autoencoder's critics.",
    "mle": "No critic.",
    INFILL: "A pretrained BART fills gaps. It needs the pretrained extra.",
    "controllable": "Hu et al.'s VAE and classifier.",
    "bst": "Prabhumoye et al.'s way through French.",
}
_WITH_TWO_ARCHITECTURES = ("fm_gan", "cae", "mle")


def choose_recipe(method: str, architecture: str | None = None) -> Recipe:
    if architecture == "autoencoder":
        return Recipe(f"{_RECIPES}.autoencoder_{method}")
    return Recipe(f"{_RECIPES}.{method}")


@dataclasses.dataclass(frozen=True, kw_only=True)
class TransferConfig(TrainConfig):
    recipe: Recipe
    settings: TrainingSettings
    architecture: Architecture
    source: Source
    names: StyleNames
    search: Search
    judge: JudgeSettings


class Systems(NamedTuple):
    """Transfers that are to be judged, and the text that they rewrite."""

    paths: Mapping[str, str]
    source: Source
    text_of_first_run: bool  # Whether a run among them gives the text, in place of `source`.


_OWN_FILES = ("style0_file", "style1_file")


def _source(options: Options) -> Source:
    if options.source(own=_OWN_FILES, named=NamedData.own_flags()) == "own":
        return options.take(Source(OwnText()))
    if options.take(NamedData()).dataset == "demo":
        options.refuse(["data_dir"], "--dataset=demo")
    return options.take(Source(NamedData()))


def _search(options: Options, by_default: bool | None = None) -> Search:
    search = options.take(Search(edit_search=by_default))
    if search.edit_search is not False:
        return search
    if options.any_given("strength"):
        raise needs_the_edit_search("strength")
    return search.but(strength=None)  # A stored strength goes with the stored search.


def _train(options: Options) -> TransferConfig:
    fields = modes.training_fields(options)
    architecture = Architecture()
    if fields["method"] in _WITH_TWO_ARCHITECTURES:
        architecture = options.take(architecture)
    recipe = choose_recipe(fields["method"], architecture.architecture)
    settings = options.take(recipe.defaults())
    search = _search(options, by_default=settings.edit_search)
    search.check_for(fields["method"])
    source = _source(options)
    if fields["method"] == INFILL and source.values.get("tokenizer") == "characters":
        raise UserError("--method=infill rewrites words, so it cannot take --tokenizer=characters.")
    return TransferConfig(
        **fields,
        recipe=recipe,
        settings=settings,
        devices=options.take(DeviceSettings()),
        architecture=architecture,
        names_data=options.any_given(*_OWN_FILES, *NamedData.own_flags()),
        source=source,
        names=options.take(StyleNames()),
        search=search,
        judge=options.take(JudgeSettings()),
    )


def _systems(options: Options, paths: Mapping[str, str] | None = None) -> Systems:
    names_text = options.any_given(*NamedData.own_flags(), *OwnText.own_flags())
    return Systems(
        paths=paths or named_systems(options, COPY),
        source=_source(options),
        text_of_first_run=not names_text,
    )


def _scored(options: Options) -> Systems:
    return _systems(options, {"": options.take(ScoreFiles()).input_file})


def _target_style(options: Options) -> int | None:
    style = options.take(Direction()).target_style
    options.take(StyleNames())
    if style is None:
        return None
    return StyleNames.number(style, options.resolved)


_PREDICTING = (modes.predict_files, TextReader(), Direction(), Controls(), _search)
_MODES = {
    "train": Mode("task:train", _train),
    "search": modes.SEARCH,
    "evaluate": Mode("task:evaluate", modes.open_run, _search, JudgeSettings()),
    "predict": Mode("task:predict", modes.open_run, *_PREDICTING),
    "prepare_data": Mode("task:prepare_data", _source, modes.prepared_folder),
    "score": Mode(
        "evaluation.comparing:score", _scored, ScoreFiles(), _target_style, JudgeSettings()
    ),
    "compare": Mode("evaluation.comparing:compare", CompareSettings(), _systems, JudgeSettings()),
    "rating_sheet": Mode("evaluation.comparing:rating_sheet", SheetSettings(), _systems),
    "rating_summary": modes.RATING_SUMMARY,
    "export": modes.EXPORT,
}
_DEFAULT_RECIPE = choose_recipe(modes.DEFAULT_METHOD)
ROOM = Room(
    package="fm_gan_tf.style_transfer",
    description="Rewrite sentences in another style, learning from two unpaired piles of them.",
    methods=_METHODS,
    recipes=Recipe.all_in(_RECIPES),
    modes=_MODES,
    other_groups=(NamedData(), OwnText(), Source.limits, StyleNames(), Architecture(), Search()),
    validation_scores={"validation_score": True},
    test_scores=("changed", "accuracy", "reference_bleu", "source_bleu"),
    examples=(
        "--flagfile=style_transfer_demo --output_dir=runs/styles",
        "--mode=predict --output_dir=runs/styles --target_style=1 --input_file=sentences.txt",
        "--task=style_transfer --method=infill --output_dir=runs/yelp",
        "--task=style_transfer --style0_file=formal.txt --style1_file=casual.txt",
    ),
    everyday={
        "The text": [
            (NamedData(), "dataset data_dir"),
            (OwnText(), "style0_file style1_file tokenizer lowercase"),
            (StyleNames(), "style_names"),
            (Source.limits, "vocab_size"),
            (TextReader(), "encoding text_column split_sentences"),
        ],
        "Training (the defaults are fm_gan's)": [
            (_DEFAULT_RECIPE, "train_steps train_minutes batch_size learning_rate hidden_size"),
            (_DEFAULT_RECIPE, "adversarial_weight marker_threshold"),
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
            (JudgeSettings(), "judge_dir judge_model fluency_model"),
        ],
    },
)
