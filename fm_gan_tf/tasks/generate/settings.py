"""The generate task's settings."""

import math
from typing import Any

from fm_gan_tf.data.rows import TextLimits
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.data.tokenizer import RULES
from fm_gan_tf.language_modeling.settings import Draws, GeneratorSettings, LmScoreSettings, Sampling
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings, constant, setting
from fm_gan_tf.training.settings import CnnSettings, CriticSettings, IpotSettings, debiased, filters

REAL = "real text"  # the name of its row in every table
_EXTREME = 1e15  # beyond it, scores overflow or cannot be logged


class NamedData(Settings):
    """Training on a named data set"""

    dataset: str = setting(
        "coco_small",
        "The data set; oracle and demo need no download.",
        choices=("coco_small", "coco", "news", "cub", "oracle", "demo"),
        may_change=True,
    )
    data_dir: str | None = setting(None, "Folder that holds the data set's files.", may_change=True)


class OwnText(Settings):
    """Training on your own text"""

    train_file: str | None = setting(
        None, "Text to learn from, a sentence a line.", may_change=True
    )
    test_file: str | None = setting(
        None, "Text to score against; a tenth of --train_file by default.", may_change=True
    )
    tokenizer: str = setting(
        "words",
        "How lines split; words sets punctuation apart, and characters suits Chinese.",
        choices=RULES,
    )
    lowercase: bool = setting(False, "Fold case.")


class Source(Settings):
    data: NamedData | OwnText
    reader: TextReader = TextReader()
    limits: TextLimits = TextLimits()


class Pretraining(Settings):
    """A GAN's start"""

    pretrain_steps: int = setting(3000, "Most steps of pretraining.", at_least=0)
    pretrain_learning_rate: float = setting(6e-3, "Step size of pretraining.", above=0)


class GanSettings(Settings):
    """Every GAN"""

    own: Any  # the group that only this method has
    training: GeneratorSettings = GeneratorSettings().but(
        train_steps=1200, learning_rate=1e-4, beta1=0.5, average_decay=0.99
    )
    pretraining: Pretraining = Pretraining()
    critic: CriticSettings = CriticSettings()
    critic_warmup_steps: int = setting(100, "Steps before the generator moves.", at_least=0)
    likelihood_weight: float = setting(0.1, "Weight of a mixed-in likelihood loss.", at_least=0)
    rate_falls: bool = constant(False)
    select: str = setting(
        "last",
        "Which evaluated weights the run keeps, by BLEU and Self-BLEU on validation text.",
        choices=("last", "quality", "quality_and_diversity"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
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

    solver: str = setting(
        "ipot", "Sinkhorn takes --ipot_beta as its regulariser.", choices=("ipot", "sinkhorn")
    )
    debiased: bool = debiased(False)


class Extractor(CnnSettings):
    """The feature extractor"""

    features: str = setting(
        "relu",
        "A sum of word vectors, which are fixed or learned; or a CNN with this activation.",
        choices=("words", "learned_words", "gated", "relu", "tanh"),
    )


def _train_temperature(default: float) -> Any:
    return setting(default, "The temperature that the generator is trained for.", above=0)


class FeatureSettings(Settings):
    """A critic of sentence features"""

    cnn: Extractor = Extractor()
    transport: Transport | None = None
    relaxation: str = setting(
        "reinforce",
        "How the critic's loss reaches the generator; soft is Gumbel-softmax if it samples.",
        choices=("reinforce", "straight_through", "soft"),
    )
    centre_features: bool = setting(True, "Subtract the real batch's mean from every feature.")
    train_temperature: float = _train_temperature(1.0)
    start_weight: float = setting(
        0.0, "With reinforce, the weight of the KL divergence from the start.", at_least=0
    )
    history: int = constant(0)  # batches of earlier samples that debias the distance

    @property
    def sums_words(self) -> bool:
        return self.cnn.features.endswith("words")


class BiasSettings(Settings):
    """The fitted word bias"""

    train_temperature: float = _train_temperature(0.6)


def _rollouts(default: int) -> Any:
    return setting(default, "Monte Carlo completions that value each token.", at_least=0)


def _entropy_bonus(default: float) -> Any:
    return setting(default, "Weight of the policy's entropy.", at_least=0)


class RlSettings(Settings):
    """Rewards from a discriminator"""

    rollouts: int = _rollouts(0)
    entropy_bonus: float = _entropy_bonus(0.01)
    discount: float = setting(0.9, "Discount of later step rewards.", at_least=0, at_most=1)
    leak: bool = setting(False, "Show the generator the discriminator's state.")
    train_temperature: float = _train_temperature(1.0)
    step_rewards: bool = constant(True)  # every token is rewarded, not only whole sentences
    learned_baseline: bool = constant(True)
    critic_from_generator: bool = constant(True)  # the discriminator starts as a copy


class SeqSettings(RlSettings):
    """SeqGAN's discriminator"""

    filters: int = setting(128, "The CNN's filters of each width; 0 is an LSTM.", at_least=0)


class MaliSettings(Settings):
    """MaliGAN's discriminator"""

    filters: int = filters(128)


class RankSettings(Settings):
    """RankGAN's ranker"""

    filters: int = filters(128)
    rollouts: int = _rollouts(1)
    ranking_gamma: float = constant(4.0)  # how sharply its softmax ranks


class LeakSettings(Settings):
    """LeakGAN's rewards"""

    rollouts: int = _rollouts(1)
    goal_size: int = constant(16)  # k


class IrlSettings(Settings):
    """IRL's rewards"""

    rollouts: int = _rollouts(0)
    entropy_bonus: float = _entropy_bonus(1.0)


class CoTSettings(Settings):
    """CoT's mediator"""

    mediator_scale: int = setting(
        1,
        "How many times as wide as the generator the mediator is. At 1 it starts as a copy. "
        "A wider one starts untrained, and needs a long --critic_warmup_steps.",
        at_least=1,
    )


class PredictSampling(Sampling):
    """--mode=predict"""

    num_samples: int = setting(10, "Sentences to draw.", at_least=1, at_most=10_000_000)
    prompt: str | None = setting(None, "Text that every sample starts with.")
    interpolate: bool = setting(False, "Move z in even steps from the first sample to the last.")


class SweepSettings(Draws):
    """--mode=sweep"""

    temperatures: str = setting("0.5,0.6,0.7,0.8,0.9,0.95,1,1.05,1.1", "Values, with commas.")

    top_ps: str | None = setting(None, "The same for top-p, which draws another curve.")
    latent_scales: str = setting(
        "0.6,0.8,1,1.2,1.5", "The same for z, decoded greedily, if the generator has one."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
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

    reference_file: str | None = setting(None, "The references of BLEU.")
    train_file: str | None = setting(None, "The training text, to measure copying.")
    tokenizer: str | None = setting(
        None,
        "How lines split; as the tokenised text does, by default. Texygen used nltk.",
        choices=RULES,
    )
    lowercase: bool | None = setting(None, "Fold case; by default, if only some text has capitals.")


class Judges(Settings):
    """Scores that need a model, in --mode=score, sweep and compare"""

    lm: LmScoreSettings = LmScoreSettings()
    embedding_model: str | None = setting(
        None, "Adds Fréchet distance and MAUVE, by e.g. sentence-transformers/all-MiniLM-L6-v2."
    )


class ScoreFile(Settings):
    """--mode=score"""

    input_file: str = setting("-", "Text to read, a sentence a line; - is stdin.")


class BleuOrder(Settings):
    """--mode=compare"""

    bleu_order: int = setting(4, "The n of the BLEU that is compared.", at_least=2, at_most=5)
