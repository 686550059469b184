"""Settings of the generator, and of the methods that train it by likelihood."""

import dataclasses

from fm_gan_tf.settings import Settings, setting
from fm_gan_tf.training.settings import LoopSettings


@dataclasses.dataclass(frozen=True)
class ModelSettings(Settings):
    """The generator"""

    hidden_size: int = setting(256, "Width of the embedding and the LSTM.", at_least=1)
    num_layers: int = setting(1, "LSTM layers.", at_least=1)
    tie_weights: bool = setting(True, "Decode with the embedding.")


@dataclasses.dataclass(frozen=True)
class MleSettings(ModelSettings, LoopSettings):
    """--method=mle"""

    train_steps: int = 3000
    learning_rate: float = 6e-3
    dropout: float = setting(0.4, "Variational dropout around each layer.", at_least=0, below=1)
    recurrent_dropout: float = setting(0.2, "The same, on the LSTM's state.", at_least=0, below=1)
    word_dropout: float = setting(0.05, "Share of input words hidden.", at_least=0, below=1)
    weight_decay: float = setting(0.15, "Decoupled weight decay.", at_least=0)
    clip_norm: float = setting(1.0, "Limit on the gradient's norm; 0 is none.", at_least=0)
    average_decay: float = setting(
        0.997, "Decay of the weights' moving average, which is the model.", at_least=0, below=1
    )
    patience: int = setting(
        3, "Stop after this many evaluations with no better score.", at_least=1, may_change=True
    )

    @property
    def own_temperature(self) -> float:
        """The temperature that the model is meant to be sampled at."""
        return 0.0 if getattr(self, "decoding", None) == "argmax" else 1.0


@dataclasses.dataclass(frozen=True)
class LatentSettings(Settings):
    latent_size: int = setting(32, "Width of z, which the LSTM gets at every step.", at_least=0)
    kl_weight: float = setting(0.5, "Weight of the KL term; 1 is the exact bound.", at_least=0)
    kl_warmup_steps: int = setting(500, "Steps over which that weight rises.", at_least=1)
    decoding: str = setting(
        "argmax", "Whether z is the only randomness.", choices=("argmax", "sample")
    )


@dataclasses.dataclass(frozen=True)
class VaeSettings(LatentSettings, MleSettings):
    """--method=vae"""

    latent_size: int = setting(32, "Width of z, which the LSTM gets at every step.", at_least=1)
