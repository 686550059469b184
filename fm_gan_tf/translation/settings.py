"""Where the texts of --method=translate come from."""

import dataclasses
from typing import TYPE_CHECKING, Literal

from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.messages import UserError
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

    def check(self) -> None:
        if bool(self.plain_file) != bool(self.cipher_file):
            raise UserError("--plain_file and --cipher_file are needed together.")
        if bool(self.test_plain_file) != bool(self.test_cipher_file):
            raise UserError("--test_plain_file and --test_cipher_file are needed together.")


class Answers(Settings):
    """Scoring a learned dictionary"""

    dictionary_file: str | None = None


@dataclasses.dataclass(frozen=True, kw_only=True)
class TranslateConfig(TrainConfig):
    settings: "translate.Settings"
    source: Multi30k | TwoTexts
    answers: Answers
    reader: TextReader


def check_direction(direction: str) -> None:
    if direction != "decipher":
        raise UserError("A translate run goes one way. Train another, with the files swapped.")
