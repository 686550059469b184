"""Settings for drawing and judging samples."""

import dataclasses
import functools
import math

from fm_gan_tf import settings
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings

setting = functools.partial(settings.setting, may_change=True)


@dataclasses.dataclass(frozen=True)
class Draws(Settings):
    """Samples, in every mode that draws them"""

    num_samples: int = setting(
        10_000, "Sentences to draw; Self-BLEU rises with it.", at_least=1, at_most=10_000_000
    )
    top_k: int = setting(0, "Draw from the k likeliest words; 0 is all.", at_least=0)
    top_p: float = setting(1.0, "Draw from the likeliest words with this mass.", above=0, at_most=1)
    sample_seed: int = setting(0, "Seed of the samples.", at_least=0, below=2**31)


@dataclasses.dataclass(frozen=True)
class Sampling(Draws):
    """Samples in --mode=train, evaluate and predict"""

    temperature: float | None = setting(
        None, "Divides the logits; 0 is greedy. By default 1, or 0 if z decides all.", at_least=0
    )
    latent_scale: float = setting(1.0, "Standard deviation of z.", at_least=0)


@dataclasses.dataclass(frozen=True)
class PredictSampling(Sampling):
    """--mode=predict"""

    num_samples: int = 10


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
        return values


@dataclasses.dataclass(frozen=True)
class LmScoreSettings(Settings):
    """LM score and reverse LM score, in --mode=score, sweep and compare"""

    lm_scores: bool = setting(False, "Compute them. That trains a model for each set of samples.")
    scoring_dir: str | None = setting(
        None, "An MLE run to score with. By default one is trained in runs/scoring-HASH."
    )
    scoring_size: int = setting(128, "Width of the models that scoring trains.", at_least=1)
    scoring_steps: int = setting(1000, "Most steps of each of them.", at_least=1)


@dataclasses.dataclass(frozen=True)
class ReferenceSettings(Settings):
    """Real text, in --mode=score and compare"""

    reference_file: str | None = setting(None, "The references of BLEU.")
    train_file: str | None = setting(None, "The training text, to measure copying.")
    tokenizer: str = setting(
        "whitespace",
        "How lines split; Texygen's tables use nltk.",
        choices=("whitespace", "words", "characters", "nltk"),
    )
    lowercase: bool = setting(False, "Fold case.")


@dataclasses.dataclass(frozen=True)
class ScoreFile(Settings):
    """--mode=score"""

    input_file: str = setting("-", "Text to read, a sentence a line; - is stdin.")


@dataclasses.dataclass(frozen=True)
class CompareSettings(Settings):
    """--mode=compare"""

    inputs: str | None = setting(
        None, "Run folders, sample files and .csv curves, with commas; each PATH or NAME=PATH."
    )
    output_dir: str = setting("runs/comparison", "Folder for the report and its plots.")
    bleu_order: int = setting(4, "The n of the BLEU that is compared.", at_least=2, at_most=5)


GROUPS = (
    Sampling,
    PredictSampling,
    SweepSettings,
    ScoreFile,
    ReferenceSettings,
    LmScoreSettings,
    CompareSettings,
)
