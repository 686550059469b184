"""A cooled language model, fine-tuned against a CNN's features or a critic of your own.

It is fm_gan_cooled with the paper's extractor, which starts untrained and so warms up for longer.
The comments give the line numbers of Algorithm 2 of Chen et al. (2018).
"""

from typing import Any, Literal

import tensorflow as tf

from fm_gan_tf.generate.feature_gan import (
    Draw,
    FeatureGan,
    Transport,
    check_relaxation,
    fmd_critic,
    reinforce_loss,
)
from fm_gan_tf.generate.history import PastSamples, slopes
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
    train_temperature: float = 0.6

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
    critic_warmup_steps: int = 50
    critic_steps: int = 1
    critic_learning_rate: float | None = 1e-3
    critic_weight_decay: float = 0.1

    # The plan is entropic: ten passes of Sinkhorn's algorithm. With --solver=ipot it is nearly
    # exact: ten proximal steps of Algorithm 1, each with ten passes (K).
    solver: str = "sinkhorn"
    ipot_beta: float = 0.1
    ipot_iterations: int = 10
    ipot_inner_iterations: int = constant(10)
    gradient_through_sinkhorn: bool = constant(False)
    debiased: bool = False
    distance_format: int = constant(3)  # A stored run goes on debiasing as its release did.

    # The generator's loss.
    relaxation: Literal["reinforce"] = "reinforce"
    history: int = constant(8)  # How many batches of its earlier samples debias the distance.
    start_weight: float = 0.25
    likelihood_weight: float = 0.0

    # Adversarial training.
    train_steps: int = 200
    batch_size: int = 128
    learning_rate: float = 1e-3
    rate_falls: bool = constant(True)  # To 0, over the second half of training.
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
        self.start = self.like_generator("start") if settings.start_weight else None
        self.set_players(critic=named_weights(critic=[self.critic]))

        # Each update compares as many real sentences as earlier samples.
        self.history = settings.history
        if settings.critic:  # It may expect all its batches to have one size.
            self.history = min(self.history, 1)
        self.past = PastSamples(self.history * settings.batch_size, self.length)
        self.state = self.past.state
        self.real_batches = max(self.history, 1)

        # One iteration (lines 2 to 10). Each update gets a new batch of real text.
        self.updates = [
            *[Drawn(self.sample_texts, self.update_extractor)] * settings.critic_steps,
            Drawn(self.draw, self.update_generator),
        ]

    def sample_texts(self, real: tf.Tensor, rng: Rng) -> tuple[Any, Any]:
        """Line 4. Earlier samples serve as well as new ones, and cost nothing."""
        fake = self.past.read(rng) if self.history else self.draw(real, rng).ids
        return self.embed(real), self.embed(fake)

    def update_extractor(self, texts: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        """Lines 5 and 6: the extractor maximises the distance between real text and samples."""
        losses, _ = self.critic.game(*texts)
        return {"critic": losses.critic}, {}

    def update_generator(self, draw: Draw, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        """Lines 8 and 9: the generator minimises it.

        A sample's cost is what it adds to the distance from real text, less what it adds to the
        distance from earlier samples.
        """
        real = self.features(draw.real)
        fake = self.features(draw.ids)
        earlier = None
        if self.history:
            earlier = self.features(self.past.exchange(draw.ids, rng))
        costs, logs = slopes(self.critic, real, fake, earlier)

        logits = self.logits_of(draw)
        loss = reinforce_loss(logits, draw.ids, costs)
        if self.start is not None:
            logs["kl_from_start"] = self.kl_from(self.start, logits, draw)
            loss += self.settings.start_weight * logs["kl_from_start"]
        one_batch = draw.real[:: self.real_batches]
        return self.with_likelihood(loss, one_batch, rng), logs
