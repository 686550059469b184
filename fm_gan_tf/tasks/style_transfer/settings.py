"""The style_transfer task's data, methods and modes."""

import dataclasses
import functools

from fm_gan_tf import settings
from fm_gan_tf.data.limits import TextLimits
from fm_gan_tf.settings import Settings
from fm_gan_tf.tasks.command import Method
from fm_gan_tf.tasks.rating import GROUPS as RATING_GROUPS
from fm_gan_tf.tasks.style_transfer.method_settings import CaeSettings, FmGanSettings, MleSettings

setting = functools.partial(settings.setting, may_change=True)


@dataclasses.dataclass(frozen=True)
class NamedData(Settings):
    """A named data set"""

    dataset: str = setting(
        "yelp", "The data set; demo needs no download.", choices=("yelp", "demo")
    )
    data_dir: str | None = setting(None, "Folder that holds the data set's files.")


@dataclasses.dataclass(frozen=True)
class OwnText(Settings):
    """Your own text"""

    style0_file: str | None = setting(None, "Text in one style, a sentence a line.")
    style1_file: str | None = setting(None, "Text in the other.")
    tokenizer: str = settings.setting(
        "words",
        "How lines split; words parts punctuation from text that is not tokenised yet.",
        choices=("words", "whitespace", "characters", "nltk"),
    )
    lowercase: bool = settings.setting(False, "Fold case.")


@dataclasses.dataclass(frozen=True)
class Limits(TextLimits):
    """Any training text"""

    vocab_size: int | None = 4000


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


METHODS = {
    "fm_gan": Method(FmGanSettings, "style_transfer.adversarial:FmGan"),
    "cae": Method(CaeSettings, "style_transfer.adversarial:Cae"),
    "mle": Method(MleSettings, "style_transfer.mle:Mle"),
}
MODES = {
    **dict.fromkeys(("train", "evaluate", "predict", "prepare_data"), "task"),
    **dict.fromkeys(("score", "compare"), "comparing"),
    **dict.fromkeys(("rating_sheet", "rating_summary"), "rating"),
}
GROUPS = (
    *(NamedData, OwnText, Limits, MleSettings, CaeSettings, FmGanSettings),
    *(Search, Direction, JudgeSettings, ScoreFiles, CompareSettings, *RATING_GROUPS),
)
