"""A variational autoencoder of sentences.

It follows Bowman et al. (2016), and is the start of every GAN that has z.
"""

import math

import numpy as np
import tensorflow as tf

from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.mle import LikelihoodObjective
from fm_gan_tf.language_modeling.monitor import SampleMonitor
from fm_gan_tf.messages import UserError
from fm_gan_tf.nn.likelihood import predicted, surprisal
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.settings import constant
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Player, Tensors
from fm_gan_tf.training.settings import TrainingSettings

_SENTENCES_AT_ONCE = 64


class Settings(TrainingSettings):
    # The generator.
    generator: str = "lstm"
    hidden_size: int = 256
    num_layers: int = 1
    tie_weights: bool = True
    init_checkpoint: str | None = None

    # The code z.
    latent_size: int = 32
    decoding: str = "argmax"
    kl_weight: float = 0.2
    kl_warmup_steps: int = constant(500)

    # With more noise than this, or with whole inputs, the decoder ignores z.
    dropout: float = 0.05
    recurrent_dropout: float = 0.0
    word_dropout: float = 0.2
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

    def check(self) -> None:
        if not self.latent_size:
            raise UserError("--latent_size must be at least 1 with --method=vae.")


class Training(LikelihoodObjective):
    def __init__(self, corpus: Corpus, settings: Settings, seed: int) -> None:
        super().__init__(corpus, settings, seed)
        self.settings = settings
        self.monitor = SampleMonitor(corpus, self.averaged, self.shape.own_temperature)
        self.players = {"generator": Player.of(self.average.weights, settings)}
        self.updates = [self.update]

    def update(self, ids: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        nats, divergence = self.likelihood_terms(ids, rng)
        # The weight rises slowly, or the decoder learns to do without z.
        warmup = self.settings.kl_warmup_steps
        rise = tf.minimum(clock.toward(warmup) / warmup, 1.0)
        loss = nats + rise * self.settings.kl_weight * divergence
        return {"generator": loss}, {"loss/reconstruction": nats, "loss/kl": divergence}

    def validation_loss(self) -> float:
        """The training loss at its full KL weight; at a weight of 1 it bounds the NLL."""
        text = self.corpus.encode(self.corpus.validation)
        ids = text.padded(text.lengths.max())
        parts = np.array_split(ids, math.ceil(len(ids) / _SENTENCES_AT_ONCE))
        total = sum(float(self._bound(part)) for part in parts)
        return total / float(tf.reduce_sum(predicted(ids)))

    @tf.function(reduce_retracing=True, autograph=False)
    def _bound(self, ids: tf.Tensor) -> tf.Tensor:
        model, encoder = self.average.averaged
        latent, divergence = encoder.infer(model, ids, Rng(0))
        nats = tf.reduce_sum(surprisal(model.teacher_forced(ids, latent), ids))
        return nats + self.settings.kl_weight * tf.reduce_sum(divergence)
