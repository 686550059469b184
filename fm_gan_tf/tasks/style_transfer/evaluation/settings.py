"""Settings for making and judging transfers."""

import dataclasses
import functools
from typing import Self

from fm_gan_tf import settings
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings

setting = functools.partial(settings.setting, may_change=True)
COPY = "copy the input"  # the baseline in every table
STRENGTH = 0.5


@dataclasses.dataclass(frozen=True)
class Search(Settings):
    """Transfers in --mode=train, evaluate and predict"""

    beam_size: int = setting(1, "Hypotheses to keep; 1 is greedy.", at_least=1, at_most=100)
    edit_search: bool | None = setting(
        None, "Make a few small edits, not the network's own rewrite; new runs do by default."
    )
    strength: float | None = setting(
        None,
        f"How much to change, from 0 (nothing) to 1; {STRENGTH} by default.",
        at_least=0,
        at_most=1,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.strength is not None and self.edit_search is False:
            raise UserError("--strength has no effect with --noedit_search.")

    def needing_edits(self, flag: str) -> Self:
        """For a control that only the edit search has."""
        if self.edit_search is False:
            raise UserError(f"--{flag} has no effect with --noedit_search.")
        return dataclasses.replace(self, edit_search=True)


@dataclasses.dataclass(frozen=True)
class Controls(Settings):
    """--mode=predict"""

    num_candidates: int = setting(
        1, "Rewrites to give for each line, best first, with tabs.", at_least=1, at_most=100
    )
    keep: str = setting("", "Words that must not be changed, with commas.")
    confidence: bool = setting(
        False, "After each rewrite, a tab and how sure its style is, 0 to 1."
    )


@dataclasses.dataclass(frozen=True)
class Direction(Settings):
    """--mode=predict and score"""

    target_style: int | str | None = setting(None, "The style to write: 0, 1 or its name.")


@dataclasses.dataclass(frozen=True)
class JudgeSettings(Settings):
    """The classifier and language model that score transfers"""

    judge_dir: str = setting("runs", "Folder that keeps them, so that they are trained once.")
    judge_model: str | None = setting(
        None, "A pretrained classifier to judge style as well: a Hugging Face name, or a folder."
    )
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
