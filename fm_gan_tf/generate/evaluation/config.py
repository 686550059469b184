"""The modes that judge generated text, and their settings."""

import functools
import math

from fm_gan_tf import modes
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.language_modeling.settings import Draws, LmScoreSettings
from fm_gan_tf.messages import UserError
from fm_gan_tf.modes import Mode
from fm_gan_tf.reports.rating import SheetSettings
from fm_gan_tf.reports.systems import CompareSettings, named_systems
from fm_gan_tf.runs.run_folder import RunFolder, check_outside_runs
from fm_gan_tf.settings import Options, Settings

REAL = "real text"  # The name of its row in every table.
_EXTREME = 1e15  # Beyond it, scores overflow or cannot be logged.


class SweepSettings(Draws):
    """--mode=sweep"""

    temperatures: str = "0.5,0.6,0.7,0.8,0.9,0.95,1,1.05,1.1"
    top_ps: str | None = None
    latent_scales: str = "0.6,0.8,1,1.2,1.5"

    def check(self) -> None:
        if self.num_samples < 2:
            raise UserError("--num_samples must be at least 2 for Self-BLEU.")

    def numbers(self, flag: str) -> list[float]:
        """The distinct values that one of its flags lists, in order."""
        entries = getattr(self, flag).split(",")
        try:
            values = sorted({float(entry) for entry in entries if entry.strip()})
        except ValueError:
            values = []
        if not values or not all(0 <= value < math.inf for value in values):
            raise UserError(f"--{flag} must be numbers from 0 up, such as 0.5,0.8,1.")
        if not all(1 / _EXTREME <= value <= _EXTREME for value in values if value):
            raise UserError(f"--{flag} must be 0, or from {1 / _EXTREME:g} to {_EXTREME:g}.")
        if flag == "top_ps" and not 0 < values[0] <= values[-1] <= 1:
            raise UserError("--top_ps must be above 0, and at most 1.")
        return values


class ReferenceSettings(Settings):
    """Real text, in --mode=score and compare"""

    reference_file: str | None = None
    train_file: str | None = None
    tokenizer: str | None = None
    lowercase: bool | None = None


class Judges(Settings):
    """Scores beside BLEU, in --mode=score, sweep and compare"""

    fmd: bool = False
    lm: LmScoreSettings = LmScoreSettings()
    embedding_model: str | None = None


class ScoreFile(Settings):
    """--mode=score"""

    input_file: str = "-"


class BleuOrder(Settings):
    """--mode=compare"""

    bleu_order: int = 4


class ChooseSettings(Settings):
    """--mode=choose"""

    input_file: str = "-"
    reference_file: str | None = None
    num_samples: int | None = None
    output_file: str = "-"
    embedding_model: str | None = None
    tokenizer: str | None = None
    lowercase: bool | None = None
    sample_seed: int = 0


def choose_settings(options: Options) -> ChooseSettings:
    settings = options.take(ChooseSettings())
    if not settings.reference_file:
        raise UserError("--reference_file is needed: the text that the choice should be like.")
    if not settings.num_samples:
        raise UserError("--num_samples is needed: how many lines to choose.")
    if settings.output_file != "-":
        check_outside_runs(settings.output_file, "output_file")
    return settings


def _judges(options: Options) -> Judges:
    judges = options.take(Judges())
    if not judges.lm.lm_scores:
        options.refuse(judges.lm.flags.keys() - {"lm_scores"}, "no --lm_scores")
    return judges


def _swept_run(options: Options) -> RunFolder:
    run = modes.open_run(options)
    if not run.settings.get("latent_size"):
        options.refuse(["latent_scales"], "a generator with no z")
    return run


_SCORING = (ReferenceSettings(), TextReader(), _judges)
_SYSTEMS = functools.partial(named_systems, reserved=REAL)
MODES = {
    "score": Mode("evaluation.scoring:score", ScoreFile(), *_SCORING),
    "choose": Mode("evaluation.choosing:choose", choose_settings, TextReader()),
    "sweep": Mode("evaluation.sweeping:sweep", _swept_run, SweepSettings(), _judges),
    "compare": Mode(
        "evaluation.comparing:compare", CompareSettings(), BleuOrder(), *_SCORING, _SYSTEMS
    ),
    "rating_sheet": Mode(
        "evaluation.rating:rating_sheet", SheetSettings(), TextReader(), named_systems
    ),
    "rating_summary": modes.RATING_SUMMARY,
}
# For --helpfull: the groups that the functions above take.
OTHER_GROUPS = (Judges(), ChooseSettings())
EVERYDAY = [  # What --help shows under "Scoring".
    (ScoreFile(), "input_file"),
    (ReferenceSettings(), "reference_file"),
    (SweepSettings(), "temperatures top_ps"),
    (CompareSettings(), "inputs"),
    (Judges(), "fmd lm_scores embedding_model"),
]
