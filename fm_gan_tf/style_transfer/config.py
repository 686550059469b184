"""The style_transfer task's methods and modes."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

from fm_gan_tf import modes
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.modes import Mode, Room
from fm_gan_tf.reports.rating import SheetSettings
from fm_gan_tf.reports.systems import CompareSettings, named_systems
from fm_gan_tf.runs.config import Method, PredictFiles, TrainConfig
from fm_gan_tf.settings import Options
from fm_gan_tf.style_transfer.settings import (
    AUTOENCODER,
    COPY,
    Architecture,
    Controls,
    Direction,
    GameSettings,
    JudgeSettings,
    NamedData,
    OwnText,
    ScoreFiles,
    Search,
    Source,
    StyleNames,
    TransferSettings,
    Transport,
)

_METHODS = "fm_gan_tf.style_transfer.methods"
_CAE = TransferSettings(game=GameSettings()).but(beta1=0.8)
_FM_GAN = dataclasses.replace(
    _CAE, game=GameSettings(transport=Transport(0.5, 5), adversarial_weight=0.3)
)
# These two are as their papers have them: no markers, and no edit search.
_BY_CLASSIFIER = _CAE.updated(AUTOENCODER).but(
    **{"encoder_style": False, "adversarial_weight": 4, "relaxation_temperature": 0.5},
    **{"pretrain_steps": 3000, "train_steps": 4200, "eval_every": 200, "ramp_steps": 50},
    **{"pretrain_learning_rate": 5e-3, "learning_rate": 2e-3, "average_decay": 0.99},
)
_BST = _BY_CLASSIFIER.but(pivot=True, attention=True, pretrain_steps=800, train_steps=1400)
_OF_OTHER_METHODS = (
    *("architecture", "critic", "critic_input", "critic_steps", "back_translation_weight"),
    *("marker_noise", "marker_threshold", "word_noise"),
)
METHODS = {
    "fm_gan": Method(_FM_GAN, f"{_METHODS}.fm_gan:FmGan", "The critics are FMD."),
    "cae": Method(_CAE, f"{_METHODS}.fm_gan:Cae", "The cross-aligned autoencoder's critics."),
    "mle": Method(TransferSettings(), f"{_METHODS}.mle:Mle", "No critic."),
    "controllable": Method(
        _BY_CLASSIFIER, f"{_METHODS}.controllable:Controllable", "Hu et al.'s VAE and classifier."
    ),
    "bst": Method(_BST, f"{_METHODS}.bst:Bst", "Prabhumoye et al.'s way through French."),
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class TransferConfig(TrainConfig):
    settings: Any
    source: Source
    names: StyleNames
    search: Search
    judge: JudgeSettings


class Systems(NamedTuple):
    """Transfers that are to be judged, and the text that they rewrite."""

    paths: Mapping[str, str]
    source: Source
    text_of_first_run: bool  # whether a run among them gives the text, in place of `source`


_DATA_FLAGS = ("style0_file", "style1_file", *NamedData.own_flags())


def _source(options: Options) -> Source:
    if options.source(own=_DATA_FLAGS[:2], named=NamedData.own_flags()) == "own":
        return options.take(Source(OwnText()))
    if options.take(NamedData()).dataset == "demo":
        options.refuse(["data_dir"], "--dataset=demo")
    return options.take(Source(NamedData()))


def _search(options: Options, presets: Mapping[str, Any] | None = None) -> Search:
    """A flag for the edit search or against it outweighs what the run stored of the other."""
    if options.any_given("strength"):
        options.implied["edit_search"] = True
    elif options.given.get("edit_search") is False:
        options.implied["strength"] = None
    return options.take(Search(), presets)


def _train(options: Options) -> TransferConfig:
    fields = modes.training_fields(options)
    if by_classifier := fields["method"] in ("controllable", "bst"):
        options.refuse(_OF_OTHER_METHODS, f"--method={fields['method']}")
    elif options.take(Architecture()).architecture:
        options.implied |= AUTOENCODER
    return TransferConfig(
        **fields,
        **modes.with_devices(options, METHODS[fields["method"]].settings),
        names_data=options.any_given(*_DATA_FLAGS),
        source=_source(options),
        names=options.take(StyleNames()),
        search=_search(options, {"edit_search": not by_classifier}),
        judge=options.take(JudgeSettings()),
    )


def _rewriting(options: Options) -> Search:
    search = _search(options)
    for flag in filter(options.any_given, Controls.own_flags()):
        search = search.needing_edits(flag)
    return search


def _systems(options: Options, paths: Mapping[str, str] | None = None) -> Systems:
    named = options.any_given(*NamedData.own_flags(), *OwnText.own_flags())
    return Systems(paths or named_systems(options, COPY), _source(options), not named)


def _scored(options: Options) -> Systems:
    return _systems(options, {"": options.take(ScoreFiles()).input_file})


def _target_style(options: Options) -> int | None:
    style, _ = options.take(Direction()).target_style, options.take(StyleNames())
    return None if style is None else StyleNames.number(style, options.resolved)


_PREDICTING = (modes.predict_files, TextReader(), Direction(), Controls(), _rewriting)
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
ROOM = Room(
    package="fm_gan_tf.style_transfer",
    description="Rewrite sentences in another style, learning from two unpaired piles of them.",
    methods={n: m.description for n, m in METHODS.items()},
    modes=_MODES,
    other_groups=(
        *(NamedData(), OwnText(), Source.limits, StyleNames(), Architecture(), Search()),
        *(m.settings for m in METHODS.values()),
    ),
    validation_scores={"validation_score": True},
    test_scores=("accuracy", "reference_bleu", "source_bleu"),
    examples=(
        "--flagfile=style_transfer_demo --output_dir=runs/styles",
        "--mode=predict --output_dir=runs/styles --target_style=1 --input_file=sentences.txt",
        "--task=style_transfer --style0_file=formal.txt --style1_file=casual.txt",
    ),
    everyday={
        "The text": [
            (NamedData(), "dataset data_dir"),
            (OwnText(), "style0_file style1_file tokenizer lowercase"),
            (StyleNames(), "style_names"),
            (Source.limits, "vocab_size"),
            (TextReader(), "encoding text_column"),
        ],
        "Training (the defaults are fm_gan's)": [
            (_FM_GAN, "train_steps train_minutes batch_size learning_rate hidden_size"),
            (_FM_GAN, "adversarial_weight marker_threshold"),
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
