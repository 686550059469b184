"""Where the decipher task's data comes from."""

from typing import Any

from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings, setting

_MOST_TOKENS = 1_000_000_000  # of the custom corpus, which is made in memory

BROWN_W200: dict[str, Any] = {
    "corpus": "brown",
    "cipher": "vigenere",
    "vigenere_key": "345",
    "vocab_size": 200,
    "percentage_training": 0.9,
}


class Recipe(Settings, may_change=True):
    """Making a cipher (prepare_data has these defaults; train starts from brown_w200)"""

    dataset: str | None = setting(
        None, "Starts from a named cipher, such as Vigenère 345 on Brown.", choices=("brown_w200",)
    )
    corpus: str = setting("custom", "An NLTK corpus, or custom for random symbols.")
    corpus_file: str | None = setting(None, "Text to encipher, in place of --corpus.")
    cipher: str = setting(
        "shift",
        "The cipher; substitution is a random permutation for each phase.",
        choices=("shift", "vigenere", "substitution"),
    )
    shift_amount: int = setting(3, "The shift cipher's shift; -1 draws one.")
    vigenere_key: str = setting("34", "A digit for each shift, or shifts with commas: 3,14,15.")
    key_period: int = setting(3, "Phases of the substitution cipher.", at_least=1, at_most=256)
    vocab_size: int = setting(1000, "Most frequent plaintext tokens to keep.", at_least=1)
    percentage_training: float = setting(0.8, "Share of sentences that train.", above=0, below=1)
    sample_length: int = setting(100, "Sentences are cut to this many tokens.", at_least=1)
    char_level: bool = setting(False, "Tokens are characters; spaces are dropped.")
    insert_unk: bool = setting(True, "Write <unk> for a rare token, rather than drop it.")
    separate_domains: bool = setting(False, "Give cipher symbols ids past the plaintext's.")
    plain_vocab: str = setting("0,1,2,3,4,5,6,7,8,9", "Symbols of the custom corpus.")
    cipher_vocab: str | None = setting(None, "Accepted and unused, as in CipherGAN.")
    distribution: str | None = setting(None, "Probabilities of the custom corpus's symbols.")
    num_train: int = setting(50_000, "Training sentences of the custom corpus.", at_least=2)
    num_test: int = setting(5000, "Held-out sentences of the custom corpus.", at_least=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        tokens = (self.num_train + self.num_test) * self.sample_length
        if self.is_custom and tokens > _MOST_TOKENS:
            raise UserError(
                f"--num_train and --num_test, times --sample_length, ask for {tokens:,} tokens; "
                f"the limit is {_MOST_TOKENS:,}."
            )

    @property
    def is_custom(self) -> bool:
        return self.corpus == "custom" and not self.corpus_file

    @property
    def is_embedded(self) -> bool:
        """Whether the package includes its text."""
        brown = self.corpus == "brown" and not self.corpus_file
        return brown and self.vocab_size <= 200 and not self.char_level

    @property
    def unused(self) -> list[str]:
        """The settings that this corpus and cipher ignore."""
        keys = {"shift": "shift_amount", "vigenere": "vigenere_key", "substitution": "key_period"}
        unused = ["cipher_vocab", *(name for cipher, name in keys.items() if cipher != self.cipher)]
        if self.is_custom:
            return [*unused, "vocab_size", "percentage_training", "char_level", "insert_unk"]
        unused += ["plain_vocab", "distribution", "num_train", "num_test"]
        return [*unused, "corpus"] if self.corpus_file else unused


class RecordNames(Settings):
    """--mode=prepare_data: the files written"""

    output_dir: str = setting("tmp/dataset/cipher", "Folder for the records.")
    train_name: str = setting("data-train", "Name of the training records.")
    test_name: str = setting("data-eval", "Name of the held-out records.")
    vocab_filename: str = setting("vocab.txt", "Name of CipherGAN's vocabulary file.")
    num_shards: int = setting(1, "Files for each split.", at_least=1, at_most=1000)
    seed: int = setting(0, "Seed of random keys, symbols and order.", at_least=0)


class RecordFolder(Settings, may_change=True):
    """Training on a folder of CipherGAN's records"""

    data_dir: str = setting("tmp/data", "Folder that holds the data set's files.")
    train_name: str = setting("data-train*", "Glob of the training records.")
    test_name: str = setting("data-eval*", "Glob of the held-out records.")
    vocab_filename: str = setting("vocab.txt", "Name of CipherGAN's vocabulary file.")
    data: str = setting("cipher", "CipherGAN's name for this format.", choices=("cipher",))


class OwnFiles(Settings, may_change=True):
    """Training on your own text"""

    plain_file: str | None = setting(None, "Text in the language that the cipher hides.")
    cipher_file: str | None = setting(None, "Ciphertext, or text in another language.")
    test_plain_file: str | None = setting(None, "The truth of --test_cipher_file, for scoring.")
    test_cipher_file: str | None = setting(None, "Held-out ciphertext.")
    char_level: bool = setting(False, "Tokens are characters; spaces are dropped.")
    lowercase: bool = setting(False, "Fold case.")
    vocab_size: int | None = setting(None, "Most frequent plaintext tokens to keep.", at_least=1)


class ProblemSettings(Settings):
    """Every decipher method"""

    period: int | None = setting(
        None, "The key's period; estimated, up to 32, by default.", at_least=1, at_most=256
    )
    max_table_size: int = setting(
        50_000_000,
        "Limit on period times the square of the symbols in a phase.",
        at_least=1,
        may_change=True,
    )
