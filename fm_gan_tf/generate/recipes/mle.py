"""A language model, trained by maximum likelihood.

It is the baseline of Caccia et al. (2018), and the start of every GAN that has no z.
"""

import tensorflow as tf

from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.mle import LikelihoodObjective
from fm_gan_tf.language_modeling.monitor import SampleMonitor
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Player, Tensors
from fm_gan_tf.training.settings import TrainingSettings


class Settings(TrainingSettings):
    # The generator.
    generator: str = "lstm"
    hidden_size: int = 256
    num_layers: int = 1
    tie_weights: bool = True
    init_checkpoint: str | None = None

    # Regularisation.
    dropout: float = 0.4
    recurrent_dropout: float = 0.2
    word_dropout: float = 0.05
    weight_decay: float = 0.15

    # Training.
    train_steps: int = 3000
    batch_size: int = 64
    learning_rate: float = 6e-3
    beta1: float = 0.9
    beta2: float = 0.999
    clip_norm: float = 1.0
    jit_compile: bool | None = None  # None compiles if training is long enough to gain by it.

    # The run keeps the moving average of the weights that had the lowest validation loss.
    # On a small corpus that loss is also taken between evaluations, every two epochs.
    average_decay: float = 0.997
    eval_every: int = 200
    patience: int = 3


class Training(LikelihoodObjective):
    def __init__(self, corpus: Corpus, settings: Settings, seed: int) -> None:
        super().__init__(corpus, settings, seed)
        self.settings = settings
        self.monitor = SampleMonitor(corpus, self.averaged, self.shape.own_temperature)
        self.players = {"generator": Player.of(self.average.weights, settings)}
        self.updates = [self.update]

    def update(self, ids: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        nats, _ = self.likelihood_terms(ids, rng)
        return {"generator": nats}, {}
