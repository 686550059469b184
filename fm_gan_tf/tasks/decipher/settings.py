"""The decipher task's methods and their settings."""

import dataclasses
from typing import Any

from fm_gan_tf.settings import Settings, setting
from fm_gan_tf.tasks.command import Method
from fm_gan_tf.tasks.decipher.data_settings import OwnFiles, Recipe, RecordFolder, RecordNames
from fm_gan_tf.training.settings import IpotSettings, LoopSettings


@dataclasses.dataclass(frozen=True)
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


@dataclasses.dataclass(frozen=True)
class WordFmdSettings(IpotSettings):
    """--method=word_fmd"""

    ipot_beta: float = 0.05
    ipot_iterations: int = 100
    sweeps: int = setting(8, "Most passes over the phases.", at_least=1)
    frequency_weight: float = setting(0.1, "Cost of a gap in log frequency.", at_least=0)


@dataclasses.dataclass(frozen=True)
class LikelihoodSettings(Settings):
    """--method=mle"""

    sweeps: int = setting(30, "Most passes over the phases.", at_least=1)


@dataclasses.dataclass(frozen=True)
class ArchitectureChoice(Settings):
    """--method=fm_gan and --method=ciphergan: the networks"""

    architecture: str = setting(
        "table", "A table for each phase, or CipherGAN's networks.", choices=("table", "ciphergan")
    )


@dataclasses.dataclass(frozen=True)
class GanSettings(LoopSettings):
    train_steps: int = 2400
    batch_size: int = 1024
    learning_rate: float = 0.012
    beta1: float = 0.5
    critic_learning_rate: float | None = setting(
        0.01, "The critics' step size; --learning_rate with CipherGAN's networks.", above=0
    )
    weight_decay: float = setting(0.04, "Weight decay of the generators.", at_least=0)
    critic_weight_decay: float = setting(0.15, "Weight decay of the critics.", at_least=0)
    critic_steps: int = setting(1, "Critic updates for each generator update (J).", at_least=1)
    cycle_weight: float = setting(0.02, "Weight of the cycle loss.", at_least=0)
    lr_scheme: str = setting(
        "constant",
        "Learning-rate schedule, as CipherGAN names it.",
        choices=("constant", "warmup_constant", "lin", "delay_lin"),
    )
    warmup_steps: int = setting(2500, "Steps of warmup_constant's rise from 1%.", at_least=1)
    decay_start: int = setting(100_000, "Step at which delay_lin starts to fall.", at_least=0)
    eval_steps: int = setting(
        100, "Held-out batches scored during training.", at_least=1, may_change=True
    )


@dataclasses.dataclass(frozen=True)
class FmGanSettings(IpotSettings, GanSettings):
    """--method=fm_gan (defaults are those for the table)"""

    ipot_beta: float = 0.3
    ipot_iterations: int = 1
    fmd_weight: float = setting(1.0, "Weight of the FMD loss (lambda).", at_least=0)
    block_size: int = setting(128, "Most points a side in one transport problem.", at_least=1)


@dataclasses.dataclass(frozen=True)
class CipherGanSettings(GanSettings):
    """--method=ciphergan (defaults are those for the table)"""

    gradient_penalty: float = setting(0.01, "Weight of the gradient penalty.", at_least=0)
    penalty_norm: str = setting(
        "sentence",
        "Penalise each sentence's gradient norm, or half the batch's squared norm.",
        choices=("sentence", "batch"),
    )
    cycle_norm: str = setting("l1", "Distance in the cycle loss.", choices=("l1", "l2"))
    pool_size: int = setting(1024, "Past outputs that the discriminators see.", at_least=1)


@dataclasses.dataclass(frozen=True)
class TableSettings(Settings):
    """--architecture=table"""

    init: str = setting(
        "frequency", "The tables' start.", choices=("frequency", "uniform", "word_fmd")
    )
    rarity: float = setting(
        0.6,
        "Windows are drawn by count over frequency to this power; 0.4 with --init=uniform.",
        at_least=0,
    )
    hidden_size: int = setting(64, "Width of the embedding.", at_least=1)
    feature_size: int = setting(64, "Width of a window's feature.", at_least=1)


@dataclasses.dataclass(frozen=True)
class NetworkSettings(Settings):
    """--architecture=ciphergan (its training defaults are vigenere_brown_vocab_200's)"""

    hidden_size: int = setting(256, "Width of the embedding.", at_least=2)
    embedding_rows: int = setting(0, "Least number of rows in the embedding.", at_least=0)
    network_length: int = setting(100, "Positions that the networks read at once.", at_least=1)
    timing_type: str = setting(
        "concat", "How positions are marked.", choices=("concat", "transformer", "none")
    )
    generator_filters: int = setting(32, "Channels of the generators' first layer.", at_least=1)
    residual_blocks: int = setting(5, "Residual blocks in each generator.", at_least=0)
    critic_filters: int = setting(32, "Channels of the critics' first layer.", at_least=1)
    critic_layers: int = setting(6, "Strided layers in each critic.", at_least=1)
    critic_width: int = setting(15, "Width of the critics' convolutions.", at_least=1)
    dropout: float = setting(0.5, "Dropout rate.", at_least=0, below=1)
    hard_samples: bool = setting(False, "Critics see sampled tokens, not probabilities.")
    keep_padding: bool = setting(False, "Copy padding to the output, rather than learn it.")
    init_checkpoint: str | None = setting(
        None, "A checkpoint of CipherGAN's, or its run folder, to start from.", may_change=True
    )


# With no frequencies to start from, the common symbols must be found first.
UNIFORM_START = {"rarity": 0.4}

# The training defaults of --architecture=ciphergan.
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


@dataclasses.dataclass(frozen=True)
class OriginalFlags(Settings):
    """CipherGAN's training flags"""

    hparam_sets: str | None = setting(
        None,
        "vigenere_brown_vocab_200 or simple_cipher; the first of several wins.",
        may_change=True,
    )
    hparams: str | None = setting(None, "Its settings, as name=value,...", may_change=True)
    model: str | None = setting(
        None, "Asks for its objective.", choices=("cycle_gan",), may_change=True
    )
    metrics: str | None = setting(
        None, "Accepted; accuracy is reported instead.", choices=("xy_mse",), may_change=True
    )


METHODS = {
    "fm_gan": Method(FmGanSettings, "decipher.fm_gan:FmGan"),
    "word_fmd": Method(WordFmdSettings, "decipher.word_fmd:solve"),
    "frequency": Method(Settings, "decipher.frequency:solve"),
    "mle": Method(LikelihoodSettings, "decipher.likelihood:solve"),
    "ciphergan": Method(CipherGanSettings, "decipher.ciphergan:CipherGan"),
}
MODES = dict.fromkeys(("train", "evaluate", "predict", "prepare_data"), "task")
GROUPS: tuple[type[Settings], ...] = (
    OwnFiles,
    RecordFolder,
    Recipe,
    RecordNames,
    ProblemSettings,
    ArchitectureChoice,
    *(method.settings for method in METHODS.values() if method.settings is not Settings),
    TableSettings,
    NetworkSettings,
    OriginalFlags,
)
