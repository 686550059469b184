"""From flags to the configs of the generate task."""

from collections.abc import Mapping
from typing import Any

from fm_gan_tf.cli.common import (
    RATING_SUMMARY,
    Mode,
    Task,
    export_mode,
    named_systems,
    open_run,
    predict_files,
    prepared_folder,
    training_fields,
)
from fm_gan_tf.cli.options import Options
from fm_gan_tf.data.limits import TextLimits
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.language_modeling.settings import GeneratorShape, LmScoreSettings, Sampling
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.reports.rating import SheetSettings, SummarySettings
from fm_gan_tf.tasks.generate.config import (
    METHODS,
    CompareConfig,
    EvaluateConfig,
    GenerateConfig,
    Judges,
    PredictConfig,
    PrepareConfig,
    ScoreConfig,
    SheetConfig,
    SweepConfig,
    shape_of_run,
)
from fm_gan_tf.tasks.generate.data.settings import NamedData, OwnText, Source
from fm_gan_tf.tasks.generate.evaluation.settings import (
    REAL,
    CompareSettings,
    EmbeddingSettings,
    PredictSampling,
    ReferenceSettings,
    ScoreFile,
    SweepSettings,
)
from fm_gan_tf.tasks.generate.methods.settings import AdversarialSettings, FmGanSettings
from fm_gan_tf.training.config import PredictFiles
from fm_gan_tf.training.run_files import checkpoint_steps
from fm_gan_tf.training.run_folder import RunFolder
from fm_gan_tf.training.settings import DeviceSettings

_MODES, _EVALUATION = "fm_gan_tf.tasks.generate.task", "fm_gan_tf.tasks.generate.evaluation"
_TAU = "relaxation_temperature"


def _source(options: Options, presets: Mapping[str, Any] | None = None) -> Source:
    own = options.any_given("train_file", "test_file")
    data = options.take(OwnText, presets) if own else options.take(NamedData)
    if isinstance(data, NamedData):
        ignored = {"demo": ["data_dir"], "oracle": list(TextLimits.declarations())}
        options.refuse(ignored.get(data.dataset, []), f"--dataset={data.dataset}")
    return Source(data, options.take(TextReader), options.take(TextLimits))


def _start(options: Options, for_a_gan: bool) -> RunFolder:
    folder = options.given["init_checkpoint"]
    run = RunFolder.open(folder, "generate", flag="init_checkpoint")
    if not checkpoint_steps(run.path):
        raise UserError(f"--init_checkpoint: {folder} has no checkpoint yet.")
    if for_a_gan and run.config["method"] not in ("mle", "vae"):
        raise UserError(f"--init_checkpoint: {folder} is not a trained mle or vae run.")
    run.protect("init_checkpoint")
    return run


def train(options: Options) -> GenerateConfig:
    fields, start = training_fields(options, METHODS), None
    group = METHODS[fields["method"]].settings
    if options.any_given("init_checkpoint"):
        start = _start(options, issubclass(group, AdversarialSettings))
    stored = start.settings if start else {}
    reading: dict[str, Any] = {
        name: stored[name] for name in ("tokenizer", "lowercase") if name in stored
    }
    fields |= {
        "source": _source(options, reading),
        "sampling": options.take(Sampling),
        "settings": options.take(group, shape_of_run(start.settings) if start else {}),
        "devices": options.take(DeviceSettings),
    }
    if not options.resolved.get("latent_size"):
        options.refuse(["latent_scale", "kl_weight", "kl_warmup_steps"], "a generator with no z")
    if options.resolved.get("relaxation", "soft") != "soft" and options.any_given(_TAU):
        note(f"Warning: --{_TAU} has no effect without --relaxation=soft.")
    return GenerateConfig(start=start, **fields)


def evaluate(options: Options) -> EvaluateConfig:
    return EvaluateConfig(options.take(Sampling), open_run(options, METHODS))


def predict(options: Options) -> PredictConfig:
    options.refuse(["input_file"], "--task=generate --mode=predict, which writes new text")
    files, sampling = predict_files(options), options.take(PredictSampling)
    return PredictConfig(files, sampling, open_run(options, METHODS))


def prepare_data(options: Options) -> PrepareConfig:
    return PrepareConfig(_source(options), prepared_folder(options))


def _judges(options: Options) -> Judges:
    settings = options.take(LmScoreSettings)
    if not settings.lm_scores:
        names = [name for name in LmScoreSettings.declarations() if name != "lm_scores"]
        options.refuse(names, "no --lm_scores")
    return Judges(settings, options.take(EmbeddingSettings))


def sweep(options: Options) -> SweepConfig:
    settings, judges = options.take(SweepSettings), _judges(options)
    if settings.num_samples < 2:
        raise UserError("--num_samples must be at least 2 for Self-BLEU.")
    run = open_run(options, METHODS)
    if not GeneratorShape.pick(run.settings).latent_size:
        options.refuse(["latent_scales"], "a generator with no z")
    return SweepConfig(settings, judges, run)


def _scoring(options: Options) -> tuple[ReferenceSettings, TextReader, Judges]:
    return options.take(ReferenceSettings), options.take(TextReader), _judges(options)


def score(options: Options) -> ScoreConfig:
    return ScoreConfig(*_scoring(options), options.take(ScoreFile))


def compare(options: Options) -> CompareConfig:
    scoring, settings = _scoring(options), options.take(CompareSettings)
    return CompareConfig(*scoring, settings, named_systems(options, reserved=REAL))


def rating_sheet(options: Options) -> SheetConfig:
    sheet, reader = options.take(SheetSettings), options.take(TextReader)
    return SheetConfig(sheet, reader, named_systems(options))


TASK = Task(
    "Learn to write sentences like those of a corpus, and judge them fairly.",
    METHODS,
    {
        "train": Mode("Train a generator, and score its samples.", train, f"{_MODES}:train"),
        "evaluate": Mode("Score a run again.", evaluate, f"{_MODES}:evaluate"),
        "predict": Mode("Write new sentences.", predict, f"{_MODES}:predict"),
        "prepare_data": Mode("Write the tokenised text.", prepare_data, f"{_MODES}:prepare_data"),
        "score": Mode("Score any system's text.", score, f"{_EVALUATION}.scoring:score"),
        "sweep": Mode("Draw quality against diversity.", sweep, f"{_EVALUATION}.sweeping:sweep"),
        "compare": Mode("Set systems side by side.", compare, f"{_EVALUATION}.comparing:compare"),
        "rating_sheet": Mode(
            "Write a sheet for people to rate.", rating_sheet, f"{_EVALUATION}.rating:rating_sheet"
        ),
        "rating_summary": RATING_SUMMARY,
        "export": export_mode(METHODS, _MODES),
    },
    (
        *(NamedData, OwnText, TextLimits),
        *(method.settings for method in METHODS.values()),
        *(Sampling, PredictSampling, SweepSettings, ScoreFile, ReferenceSettings, LmScoreSettings),
        *(EmbeddingSettings, CompareSettings, SheetSettings, SummarySettings),
    ),
    (
        "--flagfile=generate_demo_mle --output_dir=runs/demo",
        "--mode=predict --output_dir=runs/demo --temperature=0.8",
        "--mode=sweep --output_dir=runs/demo",
        "--task=generate --method=mle --train_file=sentences.txt",
        "--task=generate --mode=score --input_file=samples.txt --reference_file=test.txt",
    ),
    {
        "The text": [
            (NamedData(), "dataset data_dir"),
            (OwnText(), "train_file test_file tokenizer lowercase"),
            (TextLimits(), "vocab_size"),
            (TextReader(), "encoding text_column"),
        ],
        "Training (the defaults are fm_gan's)": [
            (FmGanSettings(), "train_steps train_minutes pretrain_steps init_checkpoint"),
            (FmGanSettings(), "batch_size learning_rate hidden_size num_layers"),
        ],
        "Writing sentences": [
            (PredictSampling(), "prompt num_samples temperature top_k top_p sample_seed"),
            (PredictSampling(), "interpolate"),
            (PredictFiles(), "output_file detokenize"),
        ],
        "Scoring": [
            (ScoreFile(), "input_file"),
            (ReferenceSettings(), "reference_file"),
            (SweepSettings(), "temperatures"),
            (CompareSettings(), "inputs"),
            (LmScoreSettings(), "lm_scores"),
            (EmbeddingSettings(), "embedding_model"),
        ],
    },
)
