"""The sizes of CipherGAN's networks. The defaults are the original's; a recipe gives its own."""

from fm_gan_tf.settings import Settings


class Positions(Settings):
    """How many positions a network reads, and how they are marked."""

    network_length: int = 100
    timing_type: str = "concat"


class ResidualSizes(Positions):
    """Of its generators."""

    hidden_size: int = 256
    embedding_rows: int = 0
    generator_filters: int = 32
    residual_blocks: int = 5


class ConvolutionSizes(Positions):
    """Of its discriminators."""

    critic_filters: int = 32
    critic_layers: int = 6
    critic_width: int = 15
    dropout: float = 0.5
