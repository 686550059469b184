"""Settings for making and judging transfers."""

import dataclasses
import functools

from fm_gan_tf import settings
from fm_gan_tf.settings import Settings

setting = functools.partial(settings.setting, may_change=True)
COPY = "copy the input"  # the baseline in every table


@dataclasses.dataclass(frozen=True)
class Search(Settings):
    """Transfers in --mode=train, evaluate and predict"""

    beam_size: int = setting(1, "Hypotheses to keep; 1 is greedy.", at_least=1, at_most=100)


@dataclasses.dataclass(frozen=True)
class Direction(Settings):
    """--mode=predict and score"""

    target_style: int | None = setting(None, "The style to write, 0 or 1.", at_least=0, at_most=1)


@dataclasses.dataclass(frozen=True)
class JudgeSettings(Settings):
    """The classifier and language model that score transfers"""

    judge_dir: str = setting("runs", "Folder that keeps them, so that they are trained once.")
    classifier_steps: int = setting(1500, "Most steps of the classifier.", at_least=1)
    scoring_steps: int = setting(1000, "Most steps of the language model.", at_least=1)


@dataclasses.dataclass(frozen=True)
class ScoreFiles(Settings):
    """--mode=score"""

    input_file: str = setting("-", "Transfers of the test text: a file, or NAME for NAME.0 and .1.")
    reference_file: str | None = setting(
        None, "People's rewrites, named alike, with commas; the data set's by default."
    )


@dataclasses.dataclass(frozen=True)
class CompareSettings(Settings):
    """--mode=compare"""

    inputs: str | None = setting(
        None, "Run folders and files of transfers, with commas; each PATH or NAME=PATH."
    )
    output_dir: str = setting("runs/comparison", "Folder for the report and its plots.")
