"""Settings of the generator, of its training by likelihood, and of its samples."""

from fm_gan_tf.settings import Settings, constant, setting
from fm_gan_tf.training.settings import LoopSettings, OptimizerSettings, average_decay


class ModelSettings(Settings):
    """The generator"""

    generator: str = setting("lstm", "The network: lstm, or in Python a LanguageModel of your own.")
    hidden_size: int = setting(256, "Width of the embedding and the LSTM.", at_least=1)
    num_layers: int = setting(1, "LSTM layers.", at_least=1)
    tie_weights: bool = setting(True, "Decode with the embedding.")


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


# With more noise than this, or whole inputs, the decoder ignores z and argmax repeats itself.
WITH_Z = {"word_dropout": 0.2, "dropout": 0.05, "recurrent_dropout": 0.0}


class LatentSettings(Settings):
    """A generator with z"""

    latent_size: int = setting(32, "Width of z, which the LSTM gets at every step.", at_least=0)
    kl_weight: float = setting(0.2, "Weight of the KL term; 1 is the exact bound.", at_least=0)
    kl_warmup_steps: int = constant(500)
    decoding: str = setting(
        "argmax", "Whether z is the only randomness.", choices=("argmax", "sample")
    )


class GeneratorSettings(Settings):
    """Training the generator (a GAN's pretraining shares its sizes, dropout and weight decay)"""

    model: ModelSettings = ModelSettings()
    latent: LatentSettings | None = None
    loop: LoopSettings = LoopSettings(train_steps=3000)
    optimizer: OptimizerSettings = OptimizerSettings(
        learning_rate=6e-3, weight_decay=0.15, clip_norm=1.0
    )
    dropout: float = setting(0.4, "Variational dropout around each layer.", at_least=0, below=1)
    recurrent_dropout: float = setting(0.2, "The same, on the LSTM's state.", at_least=0, below=1)
    word_dropout: float = setting(0.05, "Share of input words hidden.", at_least=0, below=1)
    average_decay: float = average_decay(0.997)
    patience: int = setting(
        3, "Stop after this many evaluations with no better score.", at_least=1, may_change=True
    )
    init_checkpoint: str | None = setting(
        None,
        "A run to fine-tune on new text. On its own text, a GAN takes it as its start.",
        may_change=True,
    )


class Draws(Settings, may_change=True):
    """Samples, in every mode that draws them"""

    num_samples: int = setting(
        10_000, "Sentences to draw; Self-BLEU rises with it.", at_least=1, at_most=10_000_000
    )
    top_k: int = setting(0, "Draw from the k likeliest words; 0 is all.", at_least=0)
    top_p: float = setting(1.0, "Draw from the likeliest words with this mass.", above=0, at_most=1)
    sample_seed: int = setting(0, "Seed of the samples.", at_least=0, below=2**31)


class Sampling(Draws, may_change=True):
    """Samples in --mode=train, evaluate and predict"""

    temperature: float | None = setting(
        None, "Divides the logits; 0 is greedy. By default, what it was trained for.", at_least=0
    )
    latent_scale: float = setting(1.0, "Standard deviation of z.", at_least=0)


class LmScoreSettings(Settings):
    """LM score and reverse LM score, in --mode=score, sweep and compare"""

    lm_scores: bool = setting(False, "Compute them. That trains a model for each set of samples.")
    scoring_dir: str | None = setting(
        None, "An MLE run to score with. By default one is trained in runs/scoring-HASH."
    )
    scoring_size: int = setting(128, "Width of the models that scoring trains.", at_least=1)
    scoring_steps: int = setting(1000, "Most steps of each of them.", at_least=1)
