"""The generate task's modes, and the choice of its recipe."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from fm_gan_tf import modes
from fm_gan_tf.data.rows import TextLimits
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.generate.evaluation import config as evaluation
from fm_gan_tf.generate.settings import NamedData, OwnText, PredictSampling, Source
from fm_gan_tf.language_modeling.settings import GeneratorShape, ModelSettings, Sampling
from fm_gan_tf.messages import UserError
from fm_gan_tf.modes import Mode, Room
from fm_gan_tf.runs.config import PredictFiles, TrainConfig
from fm_gan_tf.runs.recipe import Recipe
from fm_gan_tf.runs.run_files import checkpoint_steps
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.settings import Options
from fm_gan_tf.training.settings import DeviceSettings, TrainingSettings

METHODS = {
    "fm_gan": "A GAN whose loss is FMD.",
    "mle": "A language model.",
    "word_bias": "Cooled MLE, with a fitted bias.",
    "vae": "A variational autoencoder.",
    "rl_gan": "A GAN trained by REINFORCE.",
    "seqgan": "Rollouts, and a CNN.",
    "textgan": "The loss is MMD.",
    "gsgan": "A Gumbel-softmax GAN.",
    "maligan": "Reweights samples.",
    "rankgan": "The critic ranks.",
    "leakgan": "Manager and worker.",
    "irl": "Inverse reinforcement learning.",
    "cot": "Cooperative training.",
}
PRETRAINED = "pretrained"  # The subfolder that holds a GAN's start.
_BY_LIKELIHOOD = ("mle", "vae")  # Every other method starts from one of these.
_RECIPES = "fm_gan_tf.generate.recipes"


def recipe_named(name: str) -> Recipe:
    return Recipe(f"{_RECIPES}.{name}")


def choose_recipe(method: str, options: Options) -> Recipe:
    if method != "fm_gan":
        return recipe_named(method)
    if options.value("relaxation") not in (None, "reinforce"):
        return recipe_named("fm_gan_paper")
    if options.value("critic") or options.value("features") in ("relu", "gated", "tanh"):
        return recipe_named("fm_gan_cooled_cnn")
    return recipe_named("fm_gan_cooled")


@dataclasses.dataclass(frozen=True, kw_only=True)
class GenerateConfig(TrainConfig):
    settings: TrainingSettings
    recipe: Recipe
    source: Source
    sampling: Sampling
    start: RunFolder | None = None  # The run that --init_checkpoint names, while it is needed.
    pretrained: RunFolder | None = None  # A stored GAN's own start, once that has a checkpoint.

    @property
    def is_gan(self) -> bool:
        return self.method not in _BY_LIKELIHOOD


def shape_of_run(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings in which a run and its start must agree."""
    shape = GeneratorShape.pick(settings).values
    return {name: shape[name] for name in (*ModelSettings.own_flags(), "latent_size")}


def _train(options: Options) -> GenerateConfig:
    fields = modes.training_fields(options)
    recipe = choose_recipe(fields["method"], options)
    pretrained = _stored_pretraining(fields["stored"], options)
    start = None
    if not fields["resumed"] and not pretrained:
        start = _start(fields["method"], options)
    of_start = start.settings if start else {}
    settings = options.take(_defaults(recipe, of_start, options))
    config = GenerateConfig(
        **fields,
        recipe=recipe,
        settings=settings,
        devices=options.take(DeviceSettings()),
        names_data=options.any_given("train_file", "test_file", *NamedData.own_flags()),
        source=_source(options, of_start),
        sampling=options.take(Sampling()),
        start=start,
        pretrained=pretrained,
    )
    _refuse_idle_flags(settings.values, options)
    return config


def _stored_pretraining(stored: RunFolder | None, options: Options) -> RunFolder | None:
    if stored is None or options.any_given("init_checkpoint"):
        return None
    if not checkpoint_steps(stored.path / PRETRAINED):
        return None
    return RunFolder.open(str(stored.path / PRETRAINED))


def _start(method: str, options: Options) -> RunFolder | None:
    folder = options.value("init_checkpoint")
    if not folder:
        return None
    run = RunFolder.open(folder, "generate", flag="init_checkpoint")
    if not checkpoint_steps(run.path):
        raise UserError(f"--init_checkpoint: {folder} has no checkpoint yet.")
    if method not in _BY_LIKELIHOOD and run.config["method"] not in _BY_LIKELIHOOD:
        raise UserError(f"--init_checkpoint: {folder} is not a trained mle or vae run.")
    run.protect("init_checkpoint")
    return run


def _defaults(recipe: Recipe, of_start: Mapping[str, Any], options: Options) -> TrainingSettings:
    """The recipe's, with the sizes of --init_checkpoint, and with z the dropout of vae."""
    defaults = recipe.defaults()
    if of_start:
        defaults = defaults.updated(shape_of_run(of_start))
    if options.value("latent_size") or defaults.values.get("latent_size"):
        of_vae = recipe_named("vae").defaults()
        defaults = defaults.but(
            dropout=of_vae.dropout,
            recurrent_dropout=of_vae.recurrent_dropout,
            word_dropout=of_vae.word_dropout,
        )
    return defaults


def _source(options: Options, of_start: Mapping[str, Any] | None = None) -> Source:
    if options.source(own=["train_file", "test_file"], named=NamedData.own_flags()) == "own":
        # Text for fine-tuning is split into words as the start's text was.
        of_start = of_start or {}
        splitting = {name: of_start[name] for name in of_start.keys() & {"tokenizer", "lowercase"}}
        return options.take(Source(OwnText.pick(splitting)))
    name = options.take(NamedData()).dataset
    if name == "demo":
        options.refuse(["data_dir"], "--dataset=demo")
    if name == "oracle":
        options.refuse(TextLimits.own_flags(), "--dataset=oracle")
    return options.take(Source(NamedData()))


def _refuse_idle_flags(values: Mapping[str, Any], options: Options) -> None:
    """Those that the recipe has, but that the value of another flag leaves with nothing to do."""
    if not values.get("latent_size"):
        options.refuse(["latent_scale", "kl_weight"], "a generator with no z")
    features = values.get("features")
    if features in ("words", "learned_words"):
        options.refuse(["critic", "filters"], f"--features={features}, which has no CNN")
    if features == "words":
        of_critic = ["critic_steps", "critic_learning_rate", "critic_weight_decay"]
        options.refuse(of_critic, "--features=words, which learns nothing")
    relaxation = values.get("relaxation", "soft")
    if relaxation != "soft":
        options.refuse(["relaxation_temperature"], f"--relaxation={relaxation}")


def _output_file(options: Options) -> PredictFiles:
    options.refuse(["input_file"], "--task=generate --mode=predict, which writes new text")
    return modes.predict_files(options)


_MODES = {
    "train": Mode("task:train", _train),
    "search": modes.SEARCH,
    "evaluate": Mode("task:evaluate", modes.open_run, Sampling()),
    "predict": Mode("task:predict", modes.open_run, _output_file, PredictSampling()),
    "prepare_data": Mode("task:prepare_data", _source, modes.prepared_folder),
    **evaluation.MODES,
    "export": modes.EXPORT,
}
_DEFAULT = recipe_named("fm_gan_cooled")
ROOM = Room(
    package="fm_gan_tf.generate",
    description="Learn to write sentences like those of a corpus, and judge them fairly.",
    methods=METHODS,
    recipes=Recipe.all_in(_RECIPES),
    modes=_MODES,
    other_groups=(NamedData(), OwnText(), TextLimits(), *evaluation.OTHER_GROUPS),
    validation_scores={"validation_nll": False, "validation_quality_and_diversity": True},
    test_scores=("nll_test", "bleu_4", "self_bleu_4"),
    examples=(
        "--flagfile=generate_demo_mle --output_dir=runs/demo",
        "--mode=predict --output_dir=runs/demo --temperature=0.8",
        "--mode=sweep --output_dir=runs/demo",
        "--task=generate --method=mle --train_file=sentences.txt",
        "--task=generate --mode=score --input_file=samples.txt --reference_file=test.txt",
    ),
    everyday={
        "The text": [
            (NamedData(), "dataset data_dir"),
            (OwnText(), "train_file test_file tokenizer lowercase"),
            (TextLimits(), "vocab_size"),
            (TextReader(), "encoding text_column split_sentences"),
        ],
        "Training (the defaults are fm_gan's)": [
            (_DEFAULT, "train_steps train_minutes pretrain_steps init_checkpoint"),
            (_DEFAULT, "batch_size learning_rate hidden_size num_layers train_temperature"),
        ],
        "Writing sentences": [
            (PredictSampling(), "prompt num_samples temperature top_k top_p sample_seed"),
            (PredictSampling(), "draws min_length max_length interpolate"),
            (PredictFiles(), "output_file detokenize"),
        ],
        "Scoring": evaluation.EVERYDAY,
    },
)
