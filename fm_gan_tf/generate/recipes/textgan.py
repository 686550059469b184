"""TextGAN: the loss is the maximum mean discrepancy (MMD) between a CNN's features.

It follows Zhang et al. (2017).
"""

from typing import Any

import tensorflow as tf

from fm_gan_tf.generate.feature_gan import (
    Draw,
    FeatureGan,
    check_relaxation,
    reinforce_loss,
)
from fm_gan_tf.generate.history import slopes
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.models.critics import MmdCritic, users_critic
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.settings import constant
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Drawn, Tensors
from fm_gan_tf.training.settings import TrainingSettings
from fm_gan_tf.training.weights import named_weights


class Settings(TrainingSettings):
    # The generator.
    generator: str = "lstm"
    hidden_size: int = 256
    num_layers: int = 1
    tie_weights: bool = True
    train_temperature: float = 1.0

    # With z, pretraining is by the recipe vae, whose lower dropout and higher word dropout then
    # take the place of the defaults below.
    latent_size: int = 0
    decoding: str = "sample"
    kl_weight: float = 0.2
    kl_warmup_steps: int = constant(500)

    # Pretraining, by the recipe mle. It keeps that recipe's batch size, betas and average.
    init_checkpoint: str | None = None
    pretrain_steps: int = 3000
    pretrain_learning_rate: float = 6e-3
    weight_decay: float = 0.15
    dropout: float = 0.4
    recurrent_dropout: float = 0.2
    word_dropout: float = 0.05
    patience: int = 3

    # The critic.
    features: str = "relu"
    filters: int = 64
    centre_features: bool = True
    critic: str | None = None
    critic_warmup_steps: int = 100
    critic_steps: int = 1
    critic_learning_rate: float | None = 1e-3
    critic_weight_decay: float = 0.1

    # The generator's loss.
    relaxation: str = "reinforce"
    relaxation_temperature: float = 0.1
    start_weight: float = 0.0
    likelihood_weight: float = 0.1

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

    def check(self) -> None:
        check_relaxation(self.relaxation, self.features, self.decoding, self.latent_size)


class Training(FeatureGan):
    def __init__(self, corpus: Corpus, settings: Settings, seed: int, start: RunFolder) -> None:
        super().__init__(corpus, settings, seed, start)
        self.settings = settings
        extractor = self.make_extractor(settings.features, settings.filters)
        if settings.critic:
            self.critic = users_critic(settings.critic, extractor, centre=settings.centre_features)
        else:
            self.critic = MmdCritic(extractor, centre=settings.centre_features)
        self.start = self.like_generator("start") if settings.start_weight else None

        generator_update = Drawn(self.sample, self.update_generator)
        if settings.features == "words":  # This extractor learns nothing.
            self.set_players()
            self.updates = [generator_update]
        else:
            self.set_players(critic=named_weights(critic=[self.critic]))
            critic_update = Drawn(self.sample_texts, self.update_critic)
            self.updates = [*[critic_update] * settings.critic_steps, generator_update]

    def sample(self, real: tf.Tensor, rng: Rng) -> Draw:
        return self.draw(real, rng, soft=self.settings.relaxation == "soft")

    def sample_texts(self, real: tf.Tensor, rng: Rng) -> tuple[Any, Any]:
        """Real text and samples as the critic reads them, with no gradient to the generator."""
        draw = self.sample(real, rng)
        if self.settings.relaxation == "soft":
            fake = self.soft_words(draw, self.settings.relaxation_temperature, rng)
        else:
            fake = self.embed(draw.ids)
        return self.embed(real), fake

    def update_critic(self, texts: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        """The extractor maximises the MMD that the generator minimises."""
        losses, _ = self.critic.game(*texts)
        return {"critic": losses.critic}, {}

    def update_generator(self, draw: Draw, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        if self.settings.relaxation == "reinforce":
            return self.update_by_reinforce(draw, rng)
        if self.settings.relaxation == "soft":
            fake = self.soft_words(draw, self.settings.relaxation_temperature, rng)
        else:
            fake = self.straight_through_words(draw)
        losses, logs = self.critic.game(self.embed(draw.real), fake)
        return self.with_likelihood(losses.generator, draw.real, rng), logs

    def update_by_reinforce(self, draw: Draw, rng: Rng) -> tuple[Tensors, Tensors]:
        """A sample's cost is what it adds to the generator's loss."""
        costs, logs = slopes(self.critic, self.features(draw.real), self.features(draw.ids))
        logits = self.logits_of(draw)
        loss = reinforce_loss(logits, draw.ids, costs)
        if self.start is not None:
            logs["kl_from_start"] = self.kl_from(self.start, logits, draw)
            loss += self.settings.start_weight * logs["kl_from_start"]
        return self.with_likelihood(loss, draw.real, rng), logs
