"""The generate task's settings."""

import math
from typing import Any, Literal

from fm_gan_tf.data.rows import TextLimits
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.language_modeling.settings import Draws, GeneratorSettings, LmScoreSettings, Sampling
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings, constant
from fm_gan_tf.training.settings import CnnSettings, CriticSettings, IpotSettings

REAL = "real text"  # the name of its row in every table
_EXTREME = 1e15  # beyond it, scores overflow or cannot be logged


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


class SweepSettings(Draws):
    """--mode=sweep"""

    temperatures: str = "0.5,0.6,0.7,0.8,0.9,0.95,1,1.05,1.1"

    top_ps: str | None = None
    latent_scales: str = "0.6,0.8,1,1.2,1.5"

    def check(self) -> None:
        if self.num_samples < 2:
            raise UserError("--num_samples must be at least 2 for Self-BLEU.")

    def numbers(self, flag: str) -> list[float]:
        try:
            values = sorted({float(x) for x in getattr(self, flag).split(",") if x.strip()})
        except ValueError:
            values = []
        if not values or not all(0 <= value < math.inf for value in values):
            raise UserError(f"--{flag} must be numbers from 0 up, such as 0.5,0.8,1.")
        if not all(1 / _EXTREME <= value <= _EXTREME for value in values if value):
            raise UserError(f"--{flag} must be 0, or from {1 / _EXTREME:g} to {_EXTREME:g}.")
        if flag == "top_ps" and not 0 < values[0] <= values[-1] <= 1:
            raise UserError("--top_ps must be above 0, and at most 1.")
        return values


class ReferenceSettings(Settings):
    """Real text, in --mode=score and compare"""

    reference_file: str | None = None
    train_file: str | None = None
    tokenizer: str | None = None
    lowercase: bool | None = None


class Judges(Settings):
    """Scores that need a model, in --mode=score, sweep and compare"""

    lm: LmScoreSettings = LmScoreSettings()
    embedding_model: str | None = None


class ScoreFile(Settings):
    """--mode=score"""

    input_file: str = "-"


class BleuOrder(Settings):
    """--mode=compare"""

    bleu_order: int = 4
