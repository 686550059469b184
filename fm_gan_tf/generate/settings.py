"""The generate task's settings."""

from typing import Any, Literal

from fm_gan_tf.data.rows import TextLimits
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.language_modeling.settings import GeneratorSettings, Sampling
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings, constant
from fm_gan_tf.training.settings import CnnSettings, CriticSettings, IpotSettings


class NamedData(Settings):
    """Training on a named data set"""

    dataset: Literal["coco_small", "coco", "news", "cub", "oracle", "demo"] = "coco_small"
    data_dir: str | None = None


class OwnText(Settings):
    """Training on your own text"""

    train_file: str | None = None
    test_file: str | None = None
    tokenizer: str = "words"
    lowercase: bool = False


class Source(Settings):
    data: NamedData | OwnText
    reader: TextReader = TextReader()
    limits: TextLimits = TextLimits()


class Pretraining(Settings):
    """A GAN's start"""

    pretrain_steps: int = 3000
    pretrain_learning_rate: float = 6e-3


class GanSettings(Settings):
    """Every GAN"""

    own: Any  # the group that only this method has
    training: GeneratorSettings = GeneratorSettings().but(
        train_steps=1200, learning_rate=1e-4, beta1=0.5, average_decay=0.99
    )
    pretraining: Pretraining = Pretraining()
    critic: CriticSettings = CriticSettings()
    critic_warmup_steps: int = 100
    likelihood_weight: float = 0.1
    rate_falls: bool = constant(False)
    select: str = "last"

    def check(self) -> None:
        values = self.values
        if values.get("decoding") == "argmax" and not values["latent_size"]:
            raise UserError("With --latent_size=0, --decoding=argmax gives only one sentence.")
        if values.get("decoding") == "argmax" and values["relaxation"] == "reinforce":
            raise UserError("--decoding=argmax needs --relaxation=soft or straight_through.")
        if values.get("features", "").endswith("words") and values["relaxation"] != "reinforce":
            raise UserError(f"--features={values['features']} needs --relaxation=reinforce.")
        if (values.get("leak") or "goal_size" in values) and values["generator"] != "lstm":
            raise UserError("--leak and --method=leakgan need --generator=lstm.")
        if "ranking_gamma" in values and values["batch_size"] < 2:
            raise UserError("--batch_size must be at least 2, since RankGAN ranks real sentences.")


class Transport(IpotSettings):
    """The transport solver"""

    solver: str = "ipot"
    debiased: bool = False


class Extractor(CnnSettings):
    """The feature extractor"""

    features: Literal["words", "learned_words", "gated", "relu", "tanh"] = "relu"


class FeatureSettings(Settings):
    """A critic of sentence features"""

    cnn: Extractor = Extractor()
    transport: Transport | None = None
    relaxation: str = "reinforce"
    centre_features: bool = True
    train_temperature: float = 1.0
    start_weight: float = 0.0
    history: int = constant(0)  # batches of earlier samples that debias the distance

    @property
    def sums_words(self) -> bool:
        return self.cnn.features.endswith("words")


class BiasSettings(Settings):
    """The fitted word bias"""

    train_temperature: float = 0.6


class RlSettings(Settings):
    """Rewards from a discriminator"""

    rollouts: int = 0
    entropy_bonus: float = 0.01
    discount: float = 0.9
    leak: bool = False
    train_temperature: float = 1.0
    step_rewards: bool = constant(True)  # every token is rewarded, not only whole sentences
    learned_baseline: bool = constant(True)
    critic_from_generator: bool = constant(True)  # the discriminator starts as a copy


class SeqSettings(RlSettings):
    """SeqGAN's discriminator"""

    filters: int = 128


class MaliSettings(Settings):
    """MaliGAN's discriminator"""

    filters: int = 128


class RankSettings(Settings):
    """RankGAN's ranker"""

    filters: int = 128
    rollouts: int = 1
    ranking_gamma: float = constant(4.0)  # how sharply its softmax ranks


class LeakSettings(Settings):
    """LeakGAN's rewards"""

    rollouts: int = 1
    goal_size: int = constant(16)  # k


class IrlSettings(Settings):
    """IRL's rewards"""

    rollouts: int = 0
    entropy_bonus: float = 1.0


class CoTSettings(Settings):
    """CoT's mediator"""

    mediator_scale: int = 1


class PredictSampling(Sampling):
    """--mode=predict"""

    num_samples: int = 10
    prompt: str | None = None
    interpolate: bool = False
