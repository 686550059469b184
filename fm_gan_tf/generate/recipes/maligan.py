"""MaliGAN: likelihood training on the generator's own samples, weighted by a discriminator.

It follows Che et al. (2017).
"""

from typing import Any

import tensorflow as tf

from fm_gan_tf.generate.discriminators import CnnDiscriminator
from fm_gan_tf.generate.policy import Episode, PolicyGan
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.nn import reinforce
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Drawn, Tensors
from fm_gan_tf.training.settings import TrainingSettings


class Settings(TrainingSettings):
    # The generator.
    generator: str = "lstm"
    hidden_size: int = 256
    num_layers: int = 1
    tie_weights: bool = True

    # Pretraining, by the recipe mle. It keeps that recipe's batch size, betas and average.
    init_checkpoint: str | None = None
    pretrain_steps: int = 3000
    pretrain_learning_rate: float = 6e-3
    weight_decay: float = 0.15
    dropout: float = 0.4
    recurrent_dropout: float = 0.2
    word_dropout: float = 0.05
    patience: int = 3

    # The discriminator.
    filters: int = 128
    critic_warmup_steps: int = 100
    critic_steps: int = 1
    critic_learning_rate: float | None = 1e-3
    critic_weight_decay: float = 0.1

    # The generator's loss.
    likelihood_weight: float = 0.0

    # Adversarial training.
    train_steps: int = 1200
    batch_size: int = 64
    learning_rate: float = 1e-4
    beta1: float = 0.5
    beta2: float = 0.999
    clip_norm: float = 1.0
    jit_compile: bool | None = None  # None compiles if training is long enough to gain by it.
    average_decay: float = 0.99
    eval_every: int = 200
    select: str = "last"


class Training(PolicyGan):
    def __init__(self, corpus: Corpus, settings: Settings, seed: int, start: RunFolder) -> None:
        super().__init__(corpus, settings, seed, start)
        self.discriminator = CnnDiscriminator(self.model, settings.filters)
        self.set_players(critic=self.discriminator.weights)
        self.updates = [
            *[Drawn(self.real_and_fake, self.update_discriminator)] * settings.critic_steps,
            Drawn(self.play, self.update_generator),
        ]

    def update_discriminator(self, texts: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        loss, logs = self.discriminator.loss(*texts)
        return {"critic": loss}, logs

    def play(self, real: tf.Tensor, rng: Rng) -> Episode:
        """A sample's weight is r = D / (1 - D), scaled to a mean of 1. The logit of D is log r."""
        fake = self.generate(rng, real.shape[0])
        weights = reinforce.importance_weights(self.discriminator.logits(fake))
        return Episode(real, fake, weights[:, None], baselines=1.0)

    def update_generator(self, episode: Episode, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        loss = self.policy_loss(episode)
        return self.with_likelihood(loss, episode.real, rng), episode.logs
