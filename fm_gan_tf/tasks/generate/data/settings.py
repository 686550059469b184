"""Where the generate task's text comes from."""

import dataclasses

from fm_gan_tf.data.limits import TextLimits
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.data.tokenizer import RULES
from fm_gan_tf.settings import Config, Settings, setting


@dataclasses.dataclass(frozen=True)
class NamedData(Settings):
    """Training on a named data set"""

    dataset: str = setting(
        "coco_small",
        "The data set; oracle and demo need no download.",
        choices=("coco_small", "coco", "news", "cub", "oracle", "demo"),
        may_change=True,
    )
    data_dir: str | None = setting(None, "Folder that holds the data set's files.", may_change=True)


@dataclasses.dataclass(frozen=True)
class OwnText(Settings):
    """Training on your own text"""

    train_file: str | None = setting(
        None, "Text to learn from, a sentence a line.", may_change=True
    )
    test_file: str | None = setting(
        None, "Text to score against; a tenth of --train_file by default.", may_change=True
    )
    tokenizer: str = setting(
        "words",
        "How lines split; words sets punctuation apart, and characters suits Chinese.",
        choices=RULES,
    )
    lowercase: bool = setting(False, "Fold case.")


@dataclasses.dataclass(frozen=True)
class Source(Config):
    data: NamedData | OwnText
    reader: TextReader
    limits: TextLimits
