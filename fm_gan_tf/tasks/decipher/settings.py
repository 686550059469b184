"""The decipher task's settings."""

from typing import Any

from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings, constant, setting
from fm_gan_tf.training.settings import (
    CriticSettings,
    IpotSettings,
    LoopSettings,
    OptimizerSettings,
    adversarial_weight,
)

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
    cipher_file: str | None = setting(None, "Ciphertext. The key restarts on each line.")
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


# What --architecture stands for.
ARCHITECTURES = {
    "table": {"generator": "table", "critic": "windows"},
    "ciphergan": {"generator": "ciphergan", "critic": "ciphergan"},
}


class NetworkChoice(Settings):
    """--method=fm_gan and --method=ciphergan: the networks"""

    generator: str = setting(
        "table",
        "A table for each phase, or CipherGAN's network, which is the default on the included "
        "data.",
        choices=("table", "ciphergan"),
    )
    critic: str = setting(
        "windows",
        "Judge two symbols at a time, or whole sentences with CipherGAN's discriminator.",
        choices=("windows", "ciphergan"),
    )


class Architecture(Settings):
    """A shorthand"""

    architecture: str | None = setting(
        None,
        "Sets --generator and --critic: the table with windows, or CipherGAN's pair.",
        choices=tuple(ARCHITECTURES),
    )


class TableSettings(Settings):
    """--generator=table"""

    init: str = setting(
        "frequency", "The tables' start.", choices=("frequency", "uniform", "word_fmd")
    )
    hidden_size: int = setting(64, "Width of the embedding.", at_least=1)


class Positions(Settings):
    network_length: int = setting(100, "Positions that the networks read at once.", at_least=1)
    timing_type: str = setting(
        "concat", "How positions are marked.", choices=("concat", "transformer", "none")
    )


class ResidualSettings(Positions):
    """--generator=ciphergan"""

    hidden_size: int = setting(256, "Width of the embedding.", at_least=2)
    embedding_rows: int = setting(0, "Least number of rows in the embedding.", at_least=0)
    generator_filters: int = setting(32, "Channels of the generators' first layer.", at_least=1)
    residual_blocks: int = setting(5, "Residual blocks in each generator.", at_least=0)
    init_checkpoint: str | None = setting(
        None, "A checkpoint of CipherGAN's, or its run folder, to start from.", may_change=True
    )


class WindowSettings(Settings):
    """--critic=windows"""

    rarity: float = setting(
        0.6,
        "Windows are drawn by count over frequency to this power; 0.4 with --init=uniform.",
        at_least=0,
    )
    feature_size: int = setting(64, "Width of a window's feature.", at_least=1)


class ConvolutionSettings(Positions):
    """--critic=ciphergan (its training defaults are vigenere_brown_vocab_200's)"""

    critic_filters: int = setting(32, "Channels of the critics' first layer.", at_least=1)
    critic_layers: int = setting(6, "Strided layers in each critic.", at_least=1)
    critic_width: int = setting(15, "Width of the critics' convolutions.", at_least=1)
    dropout: float = setting(0.5, "Dropout rate.", at_least=0, below=1)
    hard_samples: bool = setting(False, "Critics see sampled tokens, not probabilities.")
    keep_padding: bool = setting(False, "Copy padding to the output, rather than learn it.")


class GridSettings(Settings):
    """--generator=ciphergan on windows (docs/decipher.md has its training defaults)"""

    window_length: int = setting(
        2, "Tokens in a window. Given with --critic=ciphergan, that reads windows too.", at_least=2
    )
    frequency_weight: float = setting(
        0.008, "First weight of the term that pairs symbols of like frequency.", at_least=0
    )
    rarity: float = setting(
        0.45, "How far common windows are discounted; 0 draws them as they occur.", at_least=0
    )
    hard_samples: bool = setting(True, "Critics see sampled tokens, not probabilities.")
    train_blocks: bool = setting(False, "Train the residual blocks too, at several times the cost.")


# With no frequencies to start from, the common symbols must be found first.
UNIFORM_START = {"rarity": 0.4}


_MAX_WHOLE_PLAN = 50_000_000


def needs_blocks(period: int, symbols: int) -> bool:
    """Whether word_fmd's whole plan would be too large, or (past 4,082 symbols) too slow."""
    return max(period, 3) * symbols**2 > _MAX_WHOLE_PLAN


class WordFmdSettings(Settings):
    """Transport between words"""

    transport: IpotSettings = IpotSettings(0.05, 100)
    frequency_weight: float = setting(0.1, "Cost of a gap in log frequency.", at_least=0)
    sweeps: int = constant(8)  # the most passes over the phases


class LikelihoodSettings(Settings):
    """The likeliest key"""

    sweeps: int = constant(30)


class GanSettings(Settings):
    """Adversarial training (the defaults are the table's)"""

    own: Any  # the group that only this method has
    loop: LoopSettings = LoopSettings(train_steps=2400)
    optimizer: OptimizerSettings = OptimizerSettings(1024, 0.012, beta1=0.5, weight_decay=0.04)
    critic: CriticSettings = CriticSettings(0.01, 0.15)
    cycle_weight: float = setting(0.02, "Weight of the cycle loss.", at_least=0)
    lr_scheme: str = setting(
        "constant",
        "Learning-rate schedule, as CipherGAN names it; half_lin falls over the second half.",
        choices=("constant", "warmup_constant", "lin", "delay_lin", "half_lin"),
    )
    warmup_steps: int = setting(2500, "Steps of warmup_constant's rise from 1%.", at_least=1)
    decay_start: int = setting(100_000, "Step at which delay_lin starts to fall.", at_least=0)
    eval_steps: int = setting(
        100,
        "Held-out batches scored during training; on the grid, of 64 lines.",
        at_least=1,
        may_change=True,
    )


class FmdSettings(Settings):
    """FMD"""

    transport: IpotSettings = IpotSettings(0.3, 1)
    adversarial_weight: float = adversarial_weight(1.0)
    block_size: int = setting(128, "Most points a side in one transport problem.", at_least=1)
    debiased: bool = setting(False, "Subtract half of each batch's FMD from itself.")


class CipherGanSettings(Settings):
    """CipherGAN's objective"""

    gradient_penalty: float = setting(0.01, "Weight of the gradient penalty.", at_least=0)
    penalty_norm: str = constant("sentence")  # or "batch": half of the batch's squared norm
    cycle_norm: str = setting("l1", "Distance in the cycle loss.", choices=("l1", "l2"))
    pool_size: int = setting(1024, "Past outputs that the discriminators see.", at_least=1)


# The training defaults of --critic=ciphergan.
NETWORK_TRAINING: dict[str, Any] = {
    "train_steps": 10_000,
    "batch_size": 64,
    "learning_rate": 2e-4,
    "critic_learning_rate": None,
    "beta1": 0.0,
    "beta2": 0.9,
    "weight_decay": 0.0,
    "critic_weight_decay": 0.0,
    "cycle_weight": 1.0,
    "lr_scheme": "warmup_constant",
    "gradient_penalty": 10.0,
    "pool_size": 50,
    "ipot_beta": 0.1,
    "ipot_iterations": 50,
}

# Those of --generator=ciphergan on windows.
GRID_TRAINING: dict[str, Any] = {
    "train_steps": 2800,
    "batch_size": 2048,
    "learning_rate": 1e-3,
    "beta1": 0.9,
    "weight_decay": 0.0,
    "cycle_weight": 0.01,
    "lr_scheme": "half_lin",
    "eval_every": 400,
    "eval_steps": 16,
}


class Direction(Settings):
    """--mode=predict"""

    direction: str = setting(
        "decipher", "Which way to translate.", choices=("decipher", "encipher")
    )


class SolveSettings(Settings):
    """--mode=solve"""

    symbols: str = setting(
        "letters",
        "What was enciphered: letters only, all but spaces, or what stands between spaces.",
        choices=("letters", "characters", "tokens"),
    )
    time_limit: float = setting(30.0, "Most seconds to search.", above=0)
    seed: int = setting(0, "Seed of every random choice.", at_least=0, below=2**31)


class SolveFiles(Settings):
    """--mode=solve: the files"""

    input_file: str = setting("-", "The cipher; - is stdin.")
    output_file: str = setting("-", "Where to write the text; - is stdout.")
    plain_file: str | None = setting(None, "Text in the language that the cipher hides.")
    report_file: str | None = setting(None, "Gets JSON: kind, key, confidence and solved.")
