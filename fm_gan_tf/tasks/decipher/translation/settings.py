"""The settings of --method=translate."""

from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.data.tokenizer import RULES
from fm_gan_tf.settings import Settings, setting
from fm_gan_tf.training.config import TrainConfig


class TranslateSettings(Settings):
    """Learning a dictionary"""

    shared_spelling: bool = setting(True, "Favour words that are spelled alike, if that helps.")
    vocab_size: int = setting(
        2000, "Most frequent words of each language to translate.", at_least=10, at_most=10_000
    )


class Multi30k(Settings, may_change=True):
    """Translating a named data set into English"""

    dataset: str = setting("multi30k", "Captions of photographs.", choices=("multi30k",))
    language: str = setting("fr", "The language to translate from.", choices=("fr", "de", "cs"))
    data_dir: str | None = setting(None, "Folder that holds the data set's files.")


class TwoTexts(Settings, may_change=True):
    """Translating your own text"""

    plain_file: str | None = setting(None, "Text in the language to translate into.")
    cipher_file: str | None = setting(None, "Unrelated text in the language to translate from.")
    test_plain_file: str | None = setting(None, "The translation of --test_cipher_file.")
    test_cipher_file: str | None = setting(None, "Text to translate and score.")
    tokenizer: str = setting("words", "How lines split.", choices=RULES)
    lowercase: bool = setting(True, "Fold case.")


class Answers(Settings, may_change=True):
    """Scoring a learned dictionary"""

    dictionary_file: str | None = setting(
        None, "For scoring only: on each line, a word and one of its translations."
    )


class TranslateConfig(TrainConfig):
    source: Multi30k | TwoTexts = Multi30k()
    answers: Answers = Answers()
    reader: TextReader = TextReader()
