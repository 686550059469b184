"""Settings of the generator, of its training by likelihood, and of its samples."""

import dataclasses
import functools

from fm_gan_tf.settings import Settings, setting
from fm_gan_tf.training.settings import AveragedSettings

# Each generator's class, imported only when it is built.
GENERATORS = {"lstm": "fm_gan_tf.models:LstmModel"}
_free = functools.partial(setting, may_change=True)


@dataclasses.dataclass(frozen=True)
class ModelSettings(Settings):
    """The generator"""

    generator: str = setting("lstm", "The generator's network.", choices=GENERATORS.keys())
    hidden_size: int = setting(256, "Width of the embedding and the LSTM.", at_least=1)
    num_layers: int = setting(1, "LSTM layers.", at_least=1)
    tie_weights: bool = setting(True, "Decode with the embedding.")


@dataclasses.dataclass(frozen=True)
class GeneratorShape(ModelSettings):
    """All that building a generator takes, picked from the settings of any method or run."""

    latent_size: int = 0
    leak: bool = False
    goal_size: int = 0
    decoding: str = "sample"

    @property
    def own_temperature(self) -> float:
        """The temperature that the model is meant to be sampled at."""
        return 0.0 if self.decoding == "argmax" else 1.0


@dataclasses.dataclass(frozen=True)
class MleSettings(ModelSettings, AveragedSettings):
    """--method=mle"""

    train_steps: int = 3000
    learning_rate: float = 6e-3
    dropout: float = setting(0.4, "Variational dropout around each layer.", at_least=0, below=1)
    recurrent_dropout: float = setting(0.2, "The same, on the LSTM's state.", at_least=0, below=1)
    word_dropout: float = setting(0.05, "Share of input words hidden.", at_least=0, below=1)
    weight_decay: float = 0.15
    average_decay: float = 0.997
    patience: int = setting(
        3, "Stop after this many evaluations with no better score.", at_least=1, may_change=True
    )
    init_checkpoint: str | None = _free(
        None, "A run to fine-tune on new text. On its own text, a GAN takes it as its start."
    )


@dataclasses.dataclass(frozen=True)
class Draws(Settings):
    """Samples, in every mode that draws them"""

    num_samples: int = _free(
        10_000, "Sentences to draw; Self-BLEU rises with it.", at_least=1, at_most=10_000_000
    )
    top_k: int = _free(0, "Draw from the k likeliest words; 0 is all.", at_least=0)
    top_p: float = _free(1.0, "Draw from the likeliest words with this mass.", above=0, at_most=1)
    sample_seed: int = _free(0, "Seed of the samples.", at_least=0, below=2**31)


@dataclasses.dataclass(frozen=True)
class Sampling(Draws):
    """Samples in --mode=train, evaluate and predict"""

    temperature: float | None = _free(
        None, "Divides the logits; 0 is greedy. By default 1, or 0 if z decides all.", at_least=0
    )
    latent_scale: float = _free(1.0, "Standard deviation of z.", at_least=0)


@dataclasses.dataclass(frozen=True)
class LmScoreSettings(Settings):
    """LM score and reverse LM score, in --mode=score, sweep and compare"""

    lm_scores: bool = _free(False, "Compute them. That trains a model for each set of samples.")
    scoring_dir: str | None = _free(
        None, "An MLE run to score with. By default one is trained in runs/scoring-HASH."
    )
    scoring_size: int = _free(128, "Width of the models that scoring trains.", at_least=1)
    scoring_steps: int = _free(1000, "Most steps of each of them.", at_least=1)
