"""Settings of the generator, of its training by likelihood, and of its samples."""

from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings, constant
from fm_gan_tf.training.settings import TrainingSettings


class ModelSettings(Settings):
    """The generator"""

    generator: str = "lstm"
    hidden_size: int = 256
    num_layers: int = 1
    tie_weights: bool = True


class GeneratorShape(ModelSettings):
    """All that building a generator takes, picked from the settings of any method or run."""

    latent_size: int = constant(0)
    leak: bool = constant(False)
    goal_size: int = constant(0)
    decoding: str = constant("sample")
    train_temperature: float = constant(1.0)

    @property
    def own_temperature(self) -> float:
        """The temperature that the model is meant to be sampled at."""
        return 0.0 if self.decoding == "argmax" else self.train_temperature


class GeneratorSettings(TrainingSettings, ModelSettings):
    """What every recipe for a generator has. A judge's language model starts from these values."""

    train_steps: int = 3000
    learning_rate: float = 6e-3
    weight_decay: float = 0.15
    clip_norm: float = 1.0
    dropout: float = 0.4
    recurrent_dropout: float = 0.2
    word_dropout: float = 0.05
    average_decay: float = 0.997
    patience: int = 3


class Draws(Settings):
    """Samples, in every mode that draws them"""

    num_samples: int = 10_000
    top_k: int = 0
    top_p: float = 1.0
    sample_seed: int = 0


class Sampling(Draws):
    """Samples in --mode=train, evaluate and predict"""

    temperature: float | None = None
    latent_scale: float = 1.0


class LengthLimits(Settings):
    """The length of samples, in --mode=predict"""

    min_length: int = 0
    max_length: int | None = None

    def check(self) -> None:
        if self.max_length is not None and self.min_length > self.max_length:
            raise UserError(
                f"--min_length ({self.min_length}) must not be above --max_length "
                f"({self.max_length})."
            )

    @property
    def are_set(self) -> bool:
        return self.min_length > 0 or self.max_length is not None

    def allow(self, length: int) -> bool:
        if self.max_length is not None and length > self.max_length:
            return False
        return length >= self.min_length


class LmScoreSettings(Settings):
    """LM score and reverse LM score, in --mode=score, sweep and compare"""

    lm_scores: bool = False
    scoring_dir: str | None = None
    scoring_size: int = 128
    scoring_steps: int = 1000
