"""The settings of --method=translate."""

import dataclasses
from typing import Literal

from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.messages import UserError
from fm_gan_tf.runs.config import TrainConfig
from fm_gan_tf.settings import Settings


class TranslateSettings(Settings):
    """Learning a dictionary"""

    shared_spelling: bool = True
    vocab_size: int = 2000

    def check(self) -> None:
        if not 10 <= self.vocab_size <= 10_000:
            raise UserError("--vocab_size must be from 10 to 10,000 with --method=translate.")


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
    settings: TranslateSettings
    source: Multi30k | TwoTexts
    answers: Answers
    reader: TextReader
