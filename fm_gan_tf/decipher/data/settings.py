"""Where the decipher task's data comes from."""

from typing import Literal

from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings

_MOST_TOKENS = 1_000_000_000  # Of the custom corpus, which is made in memory.
_KEY_FLAGS = {"shift": "shift_amount", "vigenere": "vigenere_key", "substitution": "key_period"}


class MadeCipher(Settings):
    """Making a cipher (prepare_data has these defaults; train starts from brown_w200)"""

    dataset: Literal["brown_w200"] | None = None
    corpus: str = "custom"
    corpus_file: str | None = None
    cipher: str = "shift"
    shift_amount: int = 3
    vigenere_key: str = "34"
    key_period: int = 3
    vocab_size: int = 1000
    percentage_training: float = 0.8
    sample_length: int = 100
    char_level: bool = False
    insert_unk: bool = True
    separate_domains: bool = False
    plain_vocab: str = "0,1,2,3,4,5,6,7,8,9"
    cipher_vocab: str | None = None
    distribution: str | None = None
    num_train: int = 50_000
    num_test: int = 5000

    def check(self) -> None:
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
        unused = ["cipher_vocab"]
        unused += [flag for cipher, flag in _KEY_FLAGS.items() if cipher != self.cipher]
        if self.is_custom:
            unused += ["vocab_size", "percentage_training", "char_level", "insert_unk"]
        else:
            unused += ["plain_vocab", "distribution", "num_train", "num_test"]
        if self.corpus_file:
            unused.append("corpus")
        return unused


BROWN_W200 = MadeCipher(
    corpus="brown", cipher="vigenere", vigenere_key="345", vocab_size=200, percentage_training=0.9
)


class RecordNames(Settings):
    """--mode=prepare_data: the files written"""

    output_dir: str = "tmp/dataset/cipher"
    train_name: str = "data-train"
    test_name: str = "data-eval"
    vocab_filename: str = "vocab.txt"
    num_shards: int = 1
    seed: int = 0


class RecordFolder(Settings):
    """Training on a folder of CipherGAN's records"""

    data_dir: str = "tmp/data"
    train_name: str = "data-train*"
    test_name: str = "data-eval*"
    vocab_filename: str = "vocab.txt"
    data: str = "cipher"


class OwnFiles(Settings):
    """Training on your own text"""

    plain_file: str | None = None
    cipher_file: str | None = None
    test_plain_file: str | None = None
    test_cipher_file: str | None = None
    char_level: bool = False
    lowercase: bool = False
    vocab_size: int | None = None


Source = OwnFiles | RecordFolder | MadeCipher


class ProblemSettings(Settings):
    """Every decipher method"""

    period: int | None = None
    max_table_size: int = 50_000_000
