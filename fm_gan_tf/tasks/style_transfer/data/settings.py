"""Where the two piles of sentences come from."""

import dataclasses
import functools

from fm_gan_tf import settings
from fm_gan_tf.data.limits import TextLimits
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.data.tokenizer import RULES
from fm_gan_tf.settings import Config, Settings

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
        "How lines split; words sets punctuation apart, and characters suits Chinese.",
        choices=RULES,
    )
    lowercase: bool = settings.setting(False, "Fold case.")


@dataclasses.dataclass(frozen=True)
class Limits(TextLimits):
    """Any training text"""

    vocab_size: int | None = 4000


@dataclasses.dataclass(frozen=True)
class Source(Config):
    data: NamedData | OwnText
    reader: TextReader
    limits: Limits
    raw_rule: str = "words"  # a named data set is tokenised already; this splits any other text
