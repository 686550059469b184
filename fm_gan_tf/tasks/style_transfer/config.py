"""The style_transfer task's methods, and what each of its modes is given."""

import dataclasses
from collections.abc import Mapping

from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.reports.rating import SheetSettings
from fm_gan_tf.settings import Config
from fm_gan_tf.tasks.style_transfer.data.settings import Source, StyleNames
from fm_gan_tf.tasks.style_transfer.evaluation.settings import (
    CompareSettings,
    Controls,
    JudgeSettings,
    ScoreFiles,
    Search,
)
from fm_gan_tf.tasks.style_transfer.methods.settings import CaeSettings, FmGanSettings, MleSettings
from fm_gan_tf.training.config import Method, PredictFiles, TrainConfig
from fm_gan_tf.training.run_folder import RunFolder

_HOME = "fm_gan_tf.tasks.style_transfer.methods"
METHODS = {
    "fm_gan": Method(FmGanSettings, f"{_HOME}.fm_gan:FmGan", "The critics are FMD."),
    "cae": Method(CaeSettings, f"{_HOME}.cae:Cae", "The cross-aligned autoencoder's critics."),
    "mle": Method(MleSettings, f"{_HOME}.mle:Mle", "No critic."),
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class TransferConfig(TrainConfig):
    settings: MleSettings
    source: Source
    names: StyleNames
    search: Search
    judge: JudgeSettings


@dataclasses.dataclass(frozen=True)
class EvaluateConfig(Config):
    search: Search
    judge: JudgeSettings
    run: RunFolder


@dataclasses.dataclass(frozen=True)
class PredictConfig(Config):
    files: PredictFiles
    reader: TextReader
    search: Search
    controls: Controls
    target_style: int
    run: RunFolder


@dataclasses.dataclass(frozen=True)
class PrepareConfig(Config):
    source: Source
    output_dir: str


@dataclasses.dataclass(frozen=True)
class SystemsConfig(Config):
    systems: Mapping[str, str]  # each one's name and path
    source: Source
    text_of_first_run: bool  # whether a run among the systems gives the text, in place of `source`


@dataclasses.dataclass(frozen=True)
class ScoreConfig(SystemsConfig):
    files: ScoreFiles
    target_style: int | None
    judge: JudgeSettings


@dataclasses.dataclass(frozen=True)
class CompareConfig(SystemsConfig):
    compare: CompareSettings
    judge: JudgeSettings


@dataclasses.dataclass(frozen=True)
class SheetConfig(SystemsConfig):
    sheet: SheetSettings
