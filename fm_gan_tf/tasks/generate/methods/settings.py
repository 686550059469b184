"""Settings of the autoencoder and the text GANs."""

import dataclasses

from fm_gan_tf.language_modeling.settings import MleSettings
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings, setting
from fm_gan_tf.training.settings import CnnSettings, CriticSettings, FilterSettings, IpotSettings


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


@dataclasses.dataclass(frozen=True)
class AdversarialSettings(CriticSettings, MleSettings):
    """Every GAN (pretraining uses the generator's sizes, dropout and weight decay)"""

    train_steps: int = 1200
    learning_rate: float = 1e-4
    beta1: float = 0.5
    average_decay: float = 0.99
    pretrain_steps: int = setting(MleSettings.train_steps, "Most steps of pretraining.", at_least=0)
    pretrain_learning_rate: float = setting(
        MleSettings.learning_rate, "Step size of pretraining.", above=0
    )
    critic_warmup_steps: int = setting(100, "Steps before the generator moves.", at_least=0)
    likelihood_weight: float = setting(0.1, "Weight of a mixed-in likelihood loss.", at_least=0)
    select: str = setting(
        "last",
        "Which evaluated weights the run keeps, by BLEU and Self-BLEU on validation text.",
        choices=("last", "quality", "quality_and_diversity"),
    )


@dataclasses.dataclass(frozen=True)
class FeatureGanSettings(CnnSettings, LatentSettings, AdversarialSettings):
    """--method=textgan"""

    latent_size: int = 0
    decoding: str = "sample"
    relaxation: str = setting(
        "reinforce",
        "How the critic's loss reaches the generator; soft is Gumbel-softmax if it samples.",
        choices=("reinforce", "straight_through", "soft"),
    )
    length_neutral: bool = setting(True, "With reinforce, give no credit for a sample's length.")
    centre_features: bool = setting(True, "Subtract the real batch's mean from every feature.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.decoding == "argmax" and not self.latent_size:
            raise UserError("With --latent_size=0, --decoding=argmax gives only one sentence.")
        if self.decoding == "argmax" and self.relaxation == "reinforce":
            raise UserError("--decoding=argmax needs --relaxation=soft or straight_through.")


@dataclasses.dataclass(frozen=True)
class FmGanSettings(IpotSettings, FeatureGanSettings):
    """--method=fm_gan"""

    learning_rate: float = 3e-4
    likelihood_weight: float = 0.6
    solver: str = setting(
        "ipot", "Sinkhorn takes --ipot_beta as its regulariser.", choices=("ipot", "sinkhorn")
    )


@dataclasses.dataclass(frozen=True)
class GsGanSettings(FeatureGanSettings):
    """--method=gsgan"""

    relaxation: str = "soft"
    relaxation_temperature: float = 0.5
    centre_features: bool = False


@dataclasses.dataclass(frozen=True)
class RolloutSettings(Settings):
    rollouts: int = setting(0, "Monte Carlo completions that value each token.", at_least=0)


@dataclasses.dataclass(frozen=True)
class EntropySettings(Settings):
    entropy_bonus: float = setting(0.01, "Weight of the policy's entropy.", at_least=0)


@dataclasses.dataclass(frozen=True)
class RlGanSettings(RolloutSettings, EntropySettings, AdversarialSettings):
    """--method=rl_gan"""

    likelihood_weight: float = 0.5
    step_rewards: bool = setting(True, "Reward every token, not only whole sentences.")
    discount: float = setting(0.9, "Discount of later step rewards.", at_least=0, at_most=1)
    learned_baseline: bool = setting(True, "Subtract a learned estimate of the return.")
    leak: bool = setting(False, "Show the generator the discriminator's state.")
    critic_from_generator: bool = setting(True, "Start the discriminator from the generator.")
    train_temperature: float = setting(1.0, "Temperature of the policy in training.", above=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.leak and self.generator != "lstm":
            raise UserError("--leak needs --generator=lstm.")


@dataclasses.dataclass(frozen=True)
class SeqGanSettings(RlGanSettings):
    """--method=seqgan"""

    batch_size: int = 32
    likelihood_weight: float = 0.0
    step_rewards: bool = False
    rollouts: int = 2
    learned_baseline: bool = False
    entropy_bonus: float = 0.0
    critic_from_generator: bool = False
    critic_steps: int = 5


@dataclasses.dataclass(frozen=True)
class MaliGanSettings(FilterSettings, AdversarialSettings):
    """--method=maligan"""

    likelihood_weight: float = 0.0


@dataclasses.dataclass(frozen=True)
class RankGanSettings(RolloutSettings, FilterSettings, AdversarialSettings):
    """--method=rankgan"""

    batch_size: int = 32
    likelihood_weight: float = 0.0
    rollouts: int = 1
    ranking_gamma: float = setting(4.0, "How sharply the ranker's softmax ranks.", above=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.batch_size < 2:
            raise UserError("--batch_size must be at least 2, since RankGAN ranks real sentences.")


@dataclasses.dataclass(frozen=True)
class LeakGanSettings(RolloutSettings, AdversarialSettings):
    """--method=leakgan"""

    batch_size: int = 32
    rollouts: int = 1
    goal_size: int = setting(16, "Width of the goal that the worker is given (k).", at_least=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.generator != "lstm":
            raise UserError("--method=leakgan needs --generator=lstm.")


@dataclasses.dataclass(frozen=True)
class IrlSettings(RolloutSettings, EntropySettings, AdversarialSettings):
    """--method=irl"""

    likelihood_weight: float = 0.0
    entropy_bonus: float = 1.0
    critic_learning_rate: float | None = 1e-4


@dataclasses.dataclass(frozen=True)
class CoTSettings(AdversarialSettings):
    """--method=cot"""

    likelihood_weight: float = 0.0
    mediator_scale: int = setting(
        1,
        "How many times as wide as the generator the mediator is. At 1 it starts as a copy. "
        "A wider one starts untrained, and needs a long --critic_warmup_steps.",
        at_least=1,
    )
