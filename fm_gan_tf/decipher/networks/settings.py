"""Which generators and critics the adversarial methods use, and their sizes."""

from typing import Literal

from fm_gan_tf.settings import Settings

# What --architecture stands for.
ARCHITECTURES = {
    "table": {"generator": "table", "critic": "windows"},
    "ciphergan": {"generator": "ciphergan", "critic": "ciphergan"},
}


class NetworkChoice(Settings):
    """--method=fm_gan and --method=ciphergan: the networks"""

    generator: Literal["table", "ciphergan"] = "table"
    critic: Literal["windows", "ciphergan"] = "windows"


class Architecture(Settings):
    """A shorthand"""

    architecture: Literal["table", "ciphergan"] | None = None


class TableSettings(Settings):
    """--generator=table"""

    init: str = "frequency"
    hidden_size: int = 64


class Positions(Settings):
    network_length: int = 100
    timing_type: str = "concat"


class ResidualSettings(Positions):
    """--generator=ciphergan"""

    hidden_size: int = 256
    embedding_rows: int = 0
    generator_filters: int = 32
    residual_blocks: int = 5
    init_checkpoint: str | None = None


class WindowSettings(Settings):
    """--critic=windows"""

    rarity: float = 0.6
    feature_size: int = 64


class ConvolutionSettings(Positions):
    """--critic=ciphergan (its training defaults are vigenere_brown_vocab_200's)"""

    critic_filters: int = 32
    critic_layers: int = 6
    critic_width: int = 15
    dropout: float = 0.5
    hard_samples: bool = False
    keep_padding: bool = False


class GridSettings(Settings):
    """--generator=ciphergan on windows (docs/decipher.md has its training defaults)"""

    window_length: int = 2
    frequency_weight: float = 0.008
    rarity: float = 0.45
    hard_samples: bool = True
    train_blocks: bool = False


# With no frequencies to start from, the common symbols must be found first.
UNIFORM_START = {"rarity": 0.4}
