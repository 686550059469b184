"""Settings of the encoder and decoder, and of the methods that train them."""

import dataclasses

from fm_gan_tf.settings import Settings, setting
from fm_gan_tf.training.settings import IpotSettings, LoopSettings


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
class MleSettings(ModelSettings, LoopSettings):
    """--method=mle"""

    train_steps: int = 2000
    batch_size: int = setting(48, "Sentences of each style in a step.", at_least=1)
    learning_rate: float = 4e-3
    eval_every: int = 250
    weight_decay: float = setting(0.02, "Decoupled weight decay.", at_least=0)
    clip_norm: float = setting(1.0, "Limit on the gradient's norm; 0 is none.", at_least=0)
    average_decay: float = setting(
        0.995, "Decay of the weights' moving average, which is the model.", at_least=0, below=1
    )
    marker_noise: float = setting(
        0.9, "Chance of hiding the words that most mark a style.", at_least=0, at_most=1
    )
    word_noise: float = setting(0.02, "Chance of hiding any other word.", at_least=0, at_most=1)
    back_translation_weight: float = setting(
        1.0, "Weight of recovering a sentence from its transfer.", at_least=0
    )
    clean_share: float = setting(
        0.0, "Share of training transfers that start with no word hidden.", at_least=0, at_most=1
    )
    ramp_steps: int = setting(
        400, "Steps over which the losses on transfers reach their weights.", at_least=1
    )


@dataclasses.dataclass(frozen=True)
class CaeSettings(MleSettings):
    """--method=cae"""

    beta1: float = 0.8
    adversarial_weight: float = setting(0.1, "Weight of the critic's loss (lambda).", at_least=0)
    critic_input: str = setting(
        "both",
        "What the critics read: the decoder's states (Professor Forcing), its words, or both.",
        choices=("states", "words", "both"),
    )
    relaxation_temperature: float = setting(0.3, "Temperature of soft words (tau).", above=0)
    filters: int = setting(32, "The extractor's filters of each width, 2 to 5.", at_least=1)
    features: str = setting("relu", "Their activation.", choices=("gated", "relu", "tanh"))
    critic_learning_rate: float = setting(1e-3, "The critic's step size.", above=0)
    critic_weight_decay: float = setting(0.1, "Weight decay of the critic.", at_least=0)
    critic_steps: int = setting(1, "Critic updates for each generator update (J).", at_least=1)


@dataclasses.dataclass(frozen=True)
class FmGanSettings(IpotSettings, CaeSettings):
    """--method=fm_gan"""

    adversarial_weight: float = 0.3
