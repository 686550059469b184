"""Where the texts of --method=translate come from."""

import dataclasses
from typing import TYPE_CHECKING, Literal

from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.runs.config import TrainConfig
from fm_gan_tf.settings import Settings

if TYPE_CHECKING:
    from fm_gan_tf.translation.recipes import translate


class Multi30k(Settings):
    """Translating a named data set into English"""

    dataset: Literal["multi30k"] = "multi30k"
    language: str = "fr"
    data_dir: str | None = None


class TwoTexts(Settings):
    """Translating your own text"""

    plain_file: str | None = None
    cipher_file: str | None = None
    test_plain_file: str | None = None
    test_cipher_file: str | None = None
    tokenizer: str = "words"
    lowercase: bool = True


class Answers(Settings):
    """Scoring a learned dictionary"""

    dictionary_file: str | None = None


@dataclasses.dataclass(frozen=True, kw_only=True)
class TranslateConfig(TrainConfig):
    settings: "translate.Settings"
    source: Multi30k | TwoTexts
    answers: Answers
    reader: TextReader
