"""SeqGAN: a word's value is a CNN's verdict on the sentences that go on from it.

It follows Yu et al. (2017).
"""

from typing import Any

import tensorflow as tf

from fm_gan_tf.generate.discriminators import CnnDiscriminator, RecurrentDiscriminator
from fm_gan_tf.generate.policy import Episode, PolicyGan, batch_baseline
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.messages import UserError
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.settings import constant
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Drawn, Tensors
from fm_gan_tf.training.settings import TrainingSettings


class Settings(TrainingSettings):
    # The generator.
    generator: str = "lstm"
    hidden_size: int = 256
    num_layers: int = 1
    tie_weights: bool = True
    train_temperature: float = 1.0
    leak: bool = False

    # Pretraining, by the recipe mle. It keeps that recipe's batch size, betas and average.
    init_checkpoint: str | None = None
    pretrain_steps: int = 3000
    pretrain_learning_rate: float = 6e-3
    weight_decay: float = 0.15
    dropout: float = 0.4
    recurrent_dropout: float = 0.2
    word_dropout: float = 0.05
    patience: int = 3

    # The discriminator. With no filters, or with --leak, it is an LSTM.
    filters: int = 128
    critic_warmup_steps: int = 100
    critic_steps: int = 5
    critic_learning_rate: float | None = 1e-3
    critic_weight_decay: float = 0.1

    # The generator's loss.
    rollouts: int = 2
    subtracts_baseline: bool = constant(True)  # The mean value at each place in the batch.
    entropy_bonus: float = 0.0
    likelihood_weight: float = 0.0

    # Adversarial training.
    train_steps: int = 1200
    batch_size: int = 32
    learning_rate: float = 1e-4
    beta1: float = 0.5
    beta2: float = 0.999
    clip_norm: float = 1.0
    jit_compile: bool | None = None  # None compiles if training is long enough to gain by it.
    average_decay: float = 0.99
    eval_every: int = 200
    select: str = "last"

    def check(self) -> None:
        if self.leak and self.generator != "lstm":
            raise UserError("--leak needs --generator=lstm.")


class Training(PolicyGan):
    discriminator: CnnDiscriminator | RecurrentDiscriminator

    def __init__(self, corpus: Corpus, settings: Settings, seed: int, start: RunFolder) -> None:
        super().__init__(corpus, settings, seed, start)
        self.settings = settings
        if settings.filters and not settings.leak:
            self.discriminator = CnnDiscriminator(self.model, settings.filters)
        else:
            self.discriminator = RecurrentDiscriminator(self.model)
        self.set_players(critic=self.discriminator.weights)
        self.updates = [
            *[Drawn(self.real_and_fake, self.update_discriminator)] * settings.critic_steps,
            Drawn(self.play, self.update_generator),
        ]
        if settings.rollouts:
            self.skip_rollouts_in_warm_up(settings.critic_warmup_steps, settings.train_steps)

    def update_discriminator(self, texts: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        loss, logs = self.discriminator.loss(*texts)
        return {"critic": loss}, logs

    def play(self, real: tf.Tensor, rng: Rng) -> Episode:
        """Samples, and the value Q of each of their words by Monte Carlo rollouts."""
        fake = self.generate(rng, real.shape[0])
        values = self.rolled_out(fake, self.discriminator.returns, self.settings.rollouts, rng)
        baselines = batch_baseline(values, fake) if self.settings.subtracts_baseline else 0.0
        return Episode(real, fake, values, baselines)

    def update_generator(self, episode: Episode, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        loss = self.policy_loss(episode, self.settings.entropy_bonus)
        return self.with_likelihood(loss, episode.real, rng), episode.logs
