"""The generate task's methods and modes."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from fm_gan_tf import modes
from fm_gan_tf.data.rows import TextLimits
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.generate import settings as own
from fm_gan_tf.generate.evaluation import config as evaluation
from fm_gan_tf.generate.settings import GanSettings, NamedData, OwnText, Source
from fm_gan_tf.language_modeling.settings import (
    WITH_Z,
    GeneratorSettings,
    GeneratorShape,
    LatentSettings,
    ModelSettings,
    Sampling,
)
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.modes import Mode, Room
from fm_gan_tf.runs.config import Method, PredictFiles, TrainConfig
from fm_gan_tf.runs.run_files import checkpoint_steps
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.settings import Options
from fm_gan_tf.training.settings import CriticSettings

_HOME = "fm_gan_tf.generate"
_NO_Z = dataclasses.replace(GanSettings.training, latent=LatentSettings(0, decoding="sample"))
_TEXTGAN = GanSettings(own.FeatureSettings(), _NO_Z)
_COOLED = {"train_temperature": 0.6, "rate_falls": True, "likelihood_weight": 0.0}
_FM_GAN = GanSettings(own.FeatureSettings(transport=own.Transport()), _NO_Z).but(
    **_COOLED,
    **{"features": "learned_words", "history": 8, "critic_warmup_steps": 8, "start_weight": 0.25},
    **{"ipot_iterations": 1, "ipot_inner_iterations": 10},  # an entropic plan
    **{"train_steps": 200, "eval_every": 200, "batch_size": 128, "learning_rate": 1e-3},
)
_OF_A_CNN = ("critic", "filters")
_WITH_CNN = {"features": "relu", "critic_warmup_steps": 50}
# Where the critic's gradient reaches the generator through its words, as in the paper.
_THROUGH_WORDS = _TEXTGAN.values | own.Transport(debiased=True).values
_BIAS = GanSettings(own.BiasSettings(), critic_warmup_steps=0).but(
    **_COOLED, train_steps=100, batch_size=128, learning_rate=0.1, clip_norm=0, average_decay=0.8
)
_GSGAN = _TEXTGAN.but(relaxation="soft", relaxation_temperature=0.5, centre_features=False)
_RL_GAN = GanSettings(own.RlSettings(), likelihood_weight=0.5)
_SEQGAN = GanSettings(own.SeqSettings(), likelihood_weight=0).but(
    **{"batch_size": 32, "critic_steps": 5, "rollouts": 2, "entropy_bonus": 0},
    **dict.fromkeys(("step_rewards", "learned_baseline", "critic_from_generator"), False),
)
_MALIGAN = GanSettings(own.MaliSettings(), likelihood_weight=0)
_RANKGAN = GanSettings(own.RankSettings(), likelihood_weight=0).but(batch_size=32)
_LEAKGAN = GanSettings(own.LeakSettings()).but(batch_size=32)
_IRL = GanSettings(own.IrlSettings(), likelihood_weight=0).but(critic_learning_rate=1e-4)
_COT = GanSettings(own.CoTSettings(), likelihood_weight=0)
_VAE = GeneratorSettings(latent=LatentSettings()).but(**WITH_Z)
_METHODS = f"{_HOME}.methods"
METHODS = {
    "fm_gan": Method(_FM_GAN, f"{_METHODS}.fm_gan:FmGan", "A GAN whose loss is FMD."),
    "mle": Method(GeneratorSettings(), "fm_gan_tf.language_modeling.mle:Mle", "A language model."),
    "word_bias": Method(_BIAS, f"{_METHODS}.word_bias:WordBias", "Cooled MLE, with a fitted bias."),
    "vae": Method(_VAE, f"{_METHODS}.vae:Vae", "A variational autoencoder."),
    "rl_gan": Method(_RL_GAN, f"{_METHODS}.rl_gan:RlGan", "A GAN trained by REINFORCE."),
    "seqgan": Method(_SEQGAN, f"{_METHODS}.seqgan:build", "Rollouts, and a CNN."),
    "textgan": Method(_TEXTGAN, f"{_METHODS}.fm_gan:TextGan", "The loss is MMD."),
    "gsgan": Method(_GSGAN, f"{_METHODS}.fm_gan:GsGan", "A Gumbel-softmax GAN."),
    "maligan": Method(_MALIGAN, f"{_METHODS}.maligan:MaliGan", "Reweights samples."),
    "rankgan": Method(_RANKGAN, f"{_METHODS}.rankgan:RankGan", "The critic ranks."),
    "leakgan": Method(_LEAKGAN, f"{_METHODS}.leakgan:LeakGan", "Manager and worker."),
    "irl": Method(_IRL, f"{_METHODS}.irl:Irl", "Inverse reinforcement learning."),
    "cot": Method(_COT, f"{_METHODS}.cot:CoT", "Cooperative training."),
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class GenerateConfig(TrainConfig):
    settings: Any
    source: Source
    sampling: Sampling
    start: RunFolder | None = None  # the run that --init_checkpoint names


def shape_of_run(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings in which a GAN and its start must agree."""
    shape = GeneratorShape.pick(settings).values
    return {name: shape[name] for name in (*ModelSettings.own_flags(), "latent_size")}


def _source(options: Options, presets: Mapping[str, Any] | None = None) -> Source:
    if options.source(own=["train_file", "test_file"], named=NamedData.own_flags()) == "own":
        return options.take(Source(OwnText()), presets)
    name = options.take(NamedData()).dataset
    ignored = {"demo": ["data_dir"], "oracle": list(TextLimits.own_flags())}
    options.refuse(ignored.get(name, []), f"--dataset={name}")
    return options.take(Source(NamedData()))


def _start(folder: str, for_a_gan: bool) -> RunFolder:
    run = RunFolder.open(folder, "generate", flag="init_checkpoint")
    if not checkpoint_steps(run.path):
        raise UserError(f"--init_checkpoint: {folder} has no checkpoint yet.")
    if for_a_gan and run.config["method"] not in ("mle", "vae"):
        raise UserError(f"--init_checkpoint: {folder} is not a trained mle or vae run.")
    run.protect("init_checkpoint")
    return run


def _fm_gan_presets(options: Options) -> dict[str, Any]:
    if options.value("relaxation") not in (None, "reinforce"):
        return _THROUGH_WORDS | {"learning_rate": 3e-4, "likelihood_weight": 0.6}
    if options.value("critic"):  # it may expect batches of one size
        return _WITH_CNN | {"history": 1}
    if features := options.value("features"):
        return {} if features.endswith("words") else _WITH_CNN
    return _WITH_CNN if options.any_given("filters") else {}


def _train(options: Options) -> GenerateConfig:
    fields, start, presets = modes.training_fields(options), None, {}
    defaults = METHODS[fields["method"]].settings
    if not fields["resumed"] and (folder := options.value("init_checkpoint")):
        start = _start(folder, isinstance(defaults, GanSettings))
        reading = start.settings.keys() & {"tokenizer", "lowercase"}
        presets = shape_of_run(start.settings) | {name: start.settings[name] for name in reading}
    if fields["method"] == "fm_gan":
        presets = _fm_gan_presets(options) | presets
    if options.value("latent_size") or presets.get("latent_size"):
        presets |= WITH_Z
    config = GenerateConfig(
        **fields,
        **modes.with_devices(options, defaults, presets),
        names_data=options.any_given("train_file", "test_file", *NamedData.own_flags()),
        source=_source(options, presets),
        sampling=options.take(Sampling()),
        start=start,
    )
    if not options.resolved.get("latent_size"):
        options.refuse(["latent_scale", "kl_weight"], "a generator with no z")
        if config.method == "vae":
            raise UserError("--latent_size must be at least 1 with --method=vae.")
    if (features := options.resolved.get("features", "")).endswith("words"):
        options.refuse(_OF_A_CNN, f"--features={features}, which has no CNN")
    if features == "words":
        options.refuse(CriticSettings.own_flags(), "--features=words, which learns nothing")
    is_soft = options.resolved.get("relaxation", "soft") == "soft"
    if options.any_given("relaxation_temperature") and not is_soft:
        note("Warning: --relaxation_temperature has no effect without --relaxation=soft.")
    return config


def _output_file(options: Options) -> PredictFiles:
    options.refuse(["input_file"], "--task=generate --mode=predict, which writes new text")
    return modes.predict_files(options)


_MODES = {
    "train": Mode("task:train", _train),
    "search": modes.SEARCH,
    "evaluate": Mode("task:evaluate", modes.open_run, Sampling()),
    "predict": Mode("task:predict", modes.open_run, _output_file, own.PredictSampling()),
    "prepare_data": Mode("task:prepare_data", _source, modes.prepared_folder),
    **evaluation.MODES,
    "export": modes.EXPORT,
}
ROOM = Room(
    package="fm_gan_tf.generate",
    description="Learn to write sentences like those of a corpus, and judge them fairly.",
    methods={n: m.description for n, m in METHODS.items()},
    modes=_MODES,
    other_groups=(
        *(NamedData(), OwnText(), TextLimits(), *evaluation.OTHER_GROUPS),
        *(m.settings for m in METHODS.values()),
    ),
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
            (TextReader(), "encoding text_column"),
        ],
        "Training (the defaults are fm_gan's)": [
            (_FM_GAN, "train_steps train_minutes pretrain_steps init_checkpoint"),
            (_FM_GAN, "batch_size learning_rate hidden_size num_layers train_temperature"),
        ],
        "Writing sentences": [
            (own.PredictSampling(), "prompt num_samples temperature top_k top_p sample_seed"),
            (own.PredictSampling(), "interpolate"),
            (PredictFiles(), "output_file detokenize"),
        ],
        "Scoring": evaluation.EVERYDAY,
    },
)
