"""Settings for drawing and judging samples."""

import dataclasses
import functools
import math

from fm_gan_tf import settings
from fm_gan_tf.data.tokenizer import RULES
from fm_gan_tf.language_modeling.settings import Draws, Sampling
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings

setting = functools.partial(settings.setting, may_change=True)


REAL = "real text"  # the name of its row in every table
_EXTREME = 1e15  # beyond it, scores overflow or cannot be logged


@dataclasses.dataclass(frozen=True)
class PredictSampling(Sampling):
    """--mode=predict"""

    num_samples: int = 10
    prompt: str | None = setting(None, "Text that every sample starts with.")
    interpolate: bool = setting(False, "Move z in even steps from the first sample to the last.")


@dataclasses.dataclass(frozen=True)
class SweepSettings(Draws):
    """--mode=sweep"""

    temperatures: str = setting("0.5,0.6,0.7,0.8,0.9,0.95,1,1.05,1.1", "Values, with commas.")

    latent_scales: str = setting(
        "0.6,0.8,1,1.2,1.5", "The same for z, decoded greedily, if the generator has one."
    )

    def values(self, flag: str) -> list[float]:
        try:
            values = sorted({float(x) for x in getattr(self, flag).split(",") if x.strip()})
        except ValueError:
            values = []
        if not values or not all(0 <= value < math.inf for value in values):
            raise UserError(f"--{flag} must be numbers from 0 up, such as 0.5,0.8,1.")
        if not all(1 / _EXTREME <= value <= _EXTREME for value in values if value):
            raise UserError(f"--{flag} must be 0, or from {1 / _EXTREME:g} to {_EXTREME:g}.")
        return values


@dataclasses.dataclass(frozen=True)
class ReferenceSettings(Settings):
    """Real text, in --mode=score and compare"""

    reference_file: str | None = setting(None, "The references of BLEU.")
    train_file: str | None = setting(None, "The training text, to measure copying.")
    tokenizer: str = setting(
        "whitespace", "How lines split; Texygen's tables use nltk.", choices=RULES
    )
    lowercase: bool = setting(False, "Fold case.")


@dataclasses.dataclass(frozen=True)
class EmbeddingSettings(Settings):
    """Scores from a pretrained encoder, in --mode=score, sweep and compare"""

    embedding_model: str | None = setting(
        None, "Adds Fréchet distance and MAUVE, by e.g. sentence-transformers/all-MiniLM-L6-v2."
    )


@dataclasses.dataclass(frozen=True)
class ScoreFile(Settings):
    """--mode=score"""

    input_file: str = setting("-", "Text to read, a sentence a line; - is stdin.")


@dataclasses.dataclass(frozen=True)
class CompareSettings(Settings):
    """--mode=compare"""

    inputs: str | None = setting(
        None, "Run folders, sample files and curves, with commas; each PATH or NAME=PATH."
    )
    output_dir: str = setting("runs/comparison", "Folder for the report and its plots.")
    bleu_order: int = setting(4, "The n of the BLEU that is compared.", at_least=2, at_most=5)
