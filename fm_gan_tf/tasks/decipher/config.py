"""The decipher task's methods, and what each of its modes is given."""

import dataclasses
from typing import TYPE_CHECKING

from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.settings import Config, Settings
from fm_gan_tf.tasks.decipher.compat.hparams import OriginalSettings
from fm_gan_tf.tasks.decipher.data.settings import (
    OwnFiles,
    ProblemSettings,
    Recipe,
    RecordFolder,
    RecordNames,
)
from fm_gan_tf.tasks.decipher.methods.settings import (
    CipherGanSettings,
    FmGanSettings,
    LikelihoodSettings,
    WordFmdSettings,
)
from fm_gan_tf.tasks.decipher.networks.settings import (
    ConvolutionSettings,
    NetworkChoice,
    ResidualSettings,
    TableSettings,
    WindowSettings,
)
from fm_gan_tf.training.config import Method, PredictFiles, TrainConfig
from fm_gan_tf.training.run_folder import RunFolder

if TYPE_CHECKING:
    from fm_gan_tf.tasks.decipher.compat.checkpoint import OriginalCheckpoint

_HOME = "fm_gan_tf.tasks.decipher.methods"
METHODS = {
    "fm_gan": Method(FmGanSettings, f"{_HOME}.fm_gan:FmGan", "A GAN whose loss is FMD."),
    "word_fmd": Method(
        WordFmdSettings, f"{_HOME}.word_fmd:solve", "Transport between words; takes seconds."
    ),
    "frequency": Method(Settings, f"{_HOME}.frequency:solve", "Matches symbols by frequency."),
    "mle": Method(LikelihoodSettings, f"{_HOME}.mle:solve", "The likeliest key under bigrams."),
    "ciphergan": Method(CipherGanSettings, f"{_HOME}.ciphergan:CipherGan", "CipherGAN's loss."),
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class DecipherConfig(TrainConfig):
    source: OwnFiles | RecordFolder | Recipe
    reader: TextReader
    problem: ProblemSettings
    original: OriginalSettings
    # For the adversarial methods only.
    networks: NetworkChoice | None = None
    generator: TableSettings | ResidualSettings | None = None
    critic: WindowSettings | ConvolutionSettings | None = None
    checkpoint: "OriginalCheckpoint | None" = None


@dataclasses.dataclass(frozen=True)
class EvaluateConfig(Config):
    model: RunFolder | DecipherConfig  # the latter, for a checkpoint of CipherGAN's


@dataclasses.dataclass(frozen=True)
class PredictConfig(EvaluateConfig):
    files: PredictFiles
    reader: TextReader


@dataclasses.dataclass(frozen=True)
class PrepareConfig(Config):
    recipe: Recipe
    names: RecordNames
    reader: TextReader
