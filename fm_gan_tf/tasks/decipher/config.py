"""The decipher task's methods, and what each of its modes is given."""

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING

from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.settings import Config, Settings, setting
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
    GridSettings,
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

ON_THE_GRID = {
    "fm_gan": f"{_HOME}.grid_gan:GridFmGan",
    "ciphergan": f"{_HOME}.grid_gan:GridCipherGan",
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
    grid: GridSettings | None = None
    checkpoint: "OriginalCheckpoint | None" = None


@dataclasses.dataclass(frozen=True)
class EvaluateConfig(Config):
    model: RunFolder | DecipherConfig  # the latter, for a checkpoint of CipherGAN's


@dataclasses.dataclass(frozen=True)
class Direction(Settings):
    """--mode=predict"""

    direction: str = setting(
        "decipher", "Which way to translate.", choices=("decipher", "encipher")
    )


@dataclasses.dataclass(frozen=True)
class PredictConfig(EvaluateConfig):
    files: PredictFiles
    reader: TextReader
    direction: Direction


@dataclasses.dataclass(frozen=True)
class PrepareConfig(Config):
    recipe: Recipe
    names: RecordNames
    reader: TextReader


@dataclasses.dataclass(frozen=True)
class CompareSettings(Settings):
    """--mode=compare"""

    inputs: str | None = setting(None, "Run folders, with commas; each PATH or NAME=PATH.")
    output_dir: str = setting("runs/comparison", "Folder for the report and its plots.")


@dataclasses.dataclass(frozen=True)
class CompareConfig(Config):
    compare: CompareSettings
    systems: Mapping[str, str]  # each run's name and path


@dataclasses.dataclass(frozen=True)
class SolveSettings(Settings):
    """--mode=solve"""

    symbols: str = setting(
        "letters",
        "What was enciphered: letters only, all but spaces, or what stands between spaces.",
        choices=("letters", "characters", "tokens"),
    )
    time_limit: float = setting(30.0, "Most seconds to search.", above=0)
    seed: int = setting(0, "Seed of every random choice.", at_least=0, below=2**31)


@dataclasses.dataclass(frozen=True)
class SolveFiles(Settings):
    """--mode=solve: the files"""

    input_file: str = setting("-", "The cipher; - is stdin.")
    output_file: str = setting("-", "Where to write the text; - is stdout.")
    plain_file: str | None = setting(None, "Text in the language that the cipher hides.")
    report_file: str | None = setting(None, "Gets JSON: kind, key, confidence and solved.")


@dataclasses.dataclass(frozen=True)
class SolveConfig(Config):
    files: SolveFiles
    reader: TextReader
    settings: SolveSettings


SCORE_TITLES = {
    "accuracy": "accuracy",
    "accuracy_without_unk": "without <unk>",
    "key_recovered": "key recovered",
    "fluency": "fluency",
    "familiar_pairs": "familiar pairs",
}


def tag_of(score: str) -> str:
    """A score's name in TensorBoard, which sorts by name and so shows accuracy first."""
    return "accuracy/decipher" if score == "accuracy" else f"held_out/{score}"
