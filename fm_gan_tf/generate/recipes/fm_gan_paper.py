"""FM-GAN as in the paper: the gradient of FMD reaches the generator through its words.

This is Algorithm 2 of Chen et al. (2018), whose line numbers the comments give. For their
generator too, add --latent_size and --decoding=argmax, as flags/generate_fm_gan_latent.cfg does.
"""

from typing import Any, Literal

import tensorflow as tf

from fm_gan_tf.generate.feature_gan import (
    Draw,
    FeatureGan,
    Transport,
    check_relaxation,
    fmd_critic,
)
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.models.critics import users_critic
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

    # The extractor.
    features: Literal["relu", "gated", "tanh"] = "relu"
    filters: int = 64
    centre_features: bool = True
    critic: str | None = None
    critic_warmup_steps: int = 100
    critic_steps: int = 1
    critic_learning_rate: float | None = 1e-3
    critic_weight_decay: float = 0.1

    # The plan, by Algorithm 1. With --solver=sinkhorn it is the authors' code's: entropic, and with
    # a gradient through every pass.
    solver: str = "ipot"
    ipot_beta: float = 0.1
    ipot_iterations: int = 50
    ipot_inner_iterations: int = constant(1)  # K
    gradient_through_sinkhorn: bool = constant(True)
    debiased: bool = True
    distance_format: int = constant(3)  # A stored run goes on debiasing as its release did.

    # The generator's loss.
    relaxation: Literal["soft", "straight_through"] = "soft"
    relaxation_temperature: float = 0.1
    likelihood_weight: float = 0.6

    # Adversarial training.
    train_steps: int = 1200
    batch_size: int = 64
    learning_rate: float = 3e-4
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
            self.critic = fmd_critic(extractor, Transport.pick(settings.values))
        self.set_players(critic=named_weights(critic=[self.critic]))
        # One iteration (lines 2 to 10). Each update gets a new batch of real text.
        self.updates = [
            *[Drawn(self.sample_texts, self.update_extractor)] * settings.critic_steps,
            Drawn(self.sample, self.update_generator),
        ]

    def sample(self, real: tf.Tensor, rng: Rng) -> Draw:
        """Line 4: real text and z."""
        return self.draw(real, rng, soft=self.settings.relaxation == "soft")

    def sample_texts(self, real: tf.Tensor, rng: Rng) -> tuple[Any, Any]:
        """W_e x and G(z), where no gradient has to reach the generator."""
        draw = self.sample(real, rng)
        if self.settings.relaxation == "soft":
            fake = self.soft_words(draw, self.settings.relaxation_temperature, rng)
        else:
            fake = self.embed(draw.ids)
        return self.embed(real), fake

    def update_extractor(self, texts: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        """Lines 5 and 6: the extractor maximises FMD (Eq. 3) between the features F and F'."""
        losses, _ = self.critic.game(*texts)
        return {"critic": losses.critic}, {}

    def update_generator(self, draw: Draw, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        """Lines 8 and 9: the generator minimises it."""
        if self.settings.relaxation == "soft":
            fake = self.soft_words(draw, self.settings.relaxation_temperature, rng)
        else:
            fake = self.straight_through_words(draw)
        losses, logs = self.critic.game(self.embed(draw.real), fake)
        return self.with_likelihood(losses.generator, draw.real, rng), logs
