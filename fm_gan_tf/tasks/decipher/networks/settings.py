"""Which generators and critics the adversarial methods use, and their sizes."""

from fm_gan_tf.settings import Settings, setting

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
