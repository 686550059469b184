"""The generate task's methods, and what each of its modes is given."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.language_modeling.settings import (
    GeneratorShape,
    LmScoreSettings,
    MleSettings,
    ModelSettings,
    Sampling,
)
from fm_gan_tf.reports.rating import SheetSettings
from fm_gan_tf.settings import Config
from fm_gan_tf.tasks.generate.data.settings import Source
from fm_gan_tf.tasks.generate.evaluation.settings import (
    CompareSettings,
    EmbeddingSettings,
    ReferenceSettings,
    ScoreFile,
    SweepSettings,
)
from fm_gan_tf.tasks.generate.methods import settings as methods
from fm_gan_tf.training.config import Method, PredictFiles, TrainConfig
from fm_gan_tf.training.run_folder import RunFolder

_HOME = "fm_gan_tf.tasks.generate.methods"
METHODS = {
    "fm_gan": Method(methods.FmGanSettings, f"{_HOME}.fm_gan:FmGan", "A GAN whose loss is FMD."),
    "mle": Method(MleSettings, "fm_gan_tf.language_modeling.mle:Mle", "A language model."),
    "vae": Method(methods.VaeSettings, f"{_HOME}.vae:Vae", "A variational autoencoder."),
    "rl_gan": Method(methods.RlGanSettings, f"{_HOME}.rl_gan:RlGan", "A GAN trained by REINFORCE."),
    "seqgan": Method(methods.SeqGanSettings, f"{_HOME}.rl_gan:RlGan", "The same, with rollouts."),
    "textgan": Method(methods.FeatureGanSettings, f"{_HOME}.textgan:TextGan", "The loss is MMD."),
    "gsgan": Method(methods.GsGanSettings, f"{_HOME}.gsgan:GsGan", "A Gumbel-softmax GAN."),
    "maligan": Method(methods.MaliGanSettings, f"{_HOME}.maligan:MaliGan", "Reweights samples."),
    "rankgan": Method(methods.RankGanSettings, f"{_HOME}.rankgan:RankGan", "The critic ranks."),
    "leakgan": Method(methods.LeakGanSettings, f"{_HOME}.leakgan:LeakGan", "Manager and worker."),
    "irl": Method(methods.IrlSettings, f"{_HOME}.irl:Irl", "Inverse reinforcement learning."),
    "cot": Method(methods.CoTSettings, f"{_HOME}.cot:CoT", "Cooperative training."),
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class GenerateConfig(TrainConfig):
    settings: MleSettings
    source: Source
    sampling: Sampling
    start: RunFolder | None = None  # the run that --init_checkpoint names


def shape_of_run(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings in which a GAN and its start must agree."""
    shape = vars(GeneratorShape.pick(settings))
    return {name: shape[name] for name in (*ModelSettings.declarations(), "latent_size")}


@dataclasses.dataclass(frozen=True)
class EvaluateConfig(Config):
    sampling: Sampling
    run: RunFolder


@dataclasses.dataclass(frozen=True)
class PredictConfig(Config):
    files: PredictFiles
    sampling: Sampling
    run: RunFolder


@dataclasses.dataclass(frozen=True)
class PrepareConfig(Config):
    source: Source
    output_dir: str


@dataclasses.dataclass(frozen=True)
class Judges(Config):
    """The models that add their scores to those of the n-grams."""

    lm: LmScoreSettings
    embedding: EmbeddingSettings


@dataclasses.dataclass(frozen=True)
class SweepConfig(Config):
    sweep: SweepSettings
    judges: Judges
    run: RunFolder


@dataclasses.dataclass(frozen=True)
class ScoringConfig(Config):
    references: ReferenceSettings
    reader: TextReader
    judges: Judges


@dataclasses.dataclass(frozen=True)
class ScoreConfig(ScoringConfig):
    file: ScoreFile


@dataclasses.dataclass(frozen=True)
class CompareConfig(ScoringConfig):
    compare: CompareSettings
    systems: Mapping[str, str]  # each one's name and path


@dataclasses.dataclass(frozen=True)
class SheetConfig(Config):
    sheet: SheetSettings
    reader: TextReader
    systems: Mapping[str, str]
