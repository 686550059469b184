"""Settings of the encoder and decoder, and of the methods that train them."""

import dataclasses

from fm_gan_tf.settings import Settings, setting
from fm_gan_tf.training.settings import (
    AveragedSettings,
    CnnSettings,
    CriticSettings,
    IpotSettings,
    adversarial_weight,
)


@dataclasses.dataclass(frozen=True)
class ModelSettings(Settings):
    """The encoder and decoder"""

    hidden_size: int = setting(128, "Width of the embedding and the LSTMs.", at_least=1)
    attention: bool = setting(True, "Let the decoder look at the source, and copy from it.")
    encoder_style: bool = setting(False, "Tell the encoder the source's style.")
    marker_threshold: float = setting(
        0.7, "Strength from which a transfer hides its source's markers; above 1, none.", above=0
    )


@dataclasses.dataclass(frozen=True)
class MleSettings(ModelSettings, AveragedSettings):
    """--method=mle"""

    train_steps: int = 2000
    batch_size: int = setting(48, "Sentences of each style in a step.", at_least=1)
    learning_rate: float = 4e-3
    eval_every: int = 250
    weight_decay: float = 0.02
    marker_noise: float = setting(
        0.9, "Chance of hiding the words that most mark a style.", at_least=0, at_most=1
    )
    word_noise: float = setting(0.02, "Chance of hiding any other word.", at_least=0, at_most=1)
    back_translation_weight: float = setting(
        1.0, "Weight of recovering a sentence from its transfer.", at_least=0
    )
    likelihood_scale: str = setting(
        "token",
        "Likelihood losses are a token's mean, or a sum over a sentence of each style (Eq. 9).",
        choices=("token", "sentence"),
    )
    clean_share: float = setting(
        0.0, "Share of training transfers that start with no word hidden.", at_least=0, at_most=1
    )
    ramp_steps: int = setting(
        400, "Steps over which the losses on transfers reach their weights.", at_least=1
    )


@dataclasses.dataclass(frozen=True)
class CaeSettings(CnnSettings, CriticSettings, MleSettings):
    """--method=cae"""

    beta1: float = 0.8
    adversarial_weight: float = adversarial_weight(0.1)
    critic_input: str = setting(
        "both",
        "What the critics read: the decoder's states (Professor Forcing), its words, or both.",
        choices=("states", "words", "both"),
    )
    shared_extractor: bool = setting(False, "One feature extractor for both styles (Eq. 10).")
    pretrain_steps: int = setting(0, "First steps of training, taken with no critic.", at_least=0)
    pretrain_learning_rate: float | None = setting(
        None, "Their step size; --learning_rate by default.", above=0
    )
    feedback_gradient: bool = setting(
        True, "Let the critic's gradient pass back through the soft words that the decoder reads."
    )
    relaxation_temperature: float = 0.3
    filters: int = 32


@dataclasses.dataclass(frozen=True)
class FmGanSettings(IpotSettings, CaeSettings):
    """--method=fm_gan"""

    adversarial_weight: float = 0.3
