"""A cooled language model, fine-tuned by debiased FMD to regain its rarer topics.

It is Algorithm 2 of Chen et al. (2018), whose line numbers the comments give, with four changes.
A sentence's feature is a sum of word vectors. The plan is entropic. The distance is debiased by
the generator's earlier samples. The gradient is by REINFORCE, with a KL term.
"""

from typing import Literal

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

    # The extractor. With --features=words it learns nothing.
    features: Literal["learned_words", "words"] = "learned_words"
    centre_features: bool = True
    critic_warmup_steps: int = 8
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
        extractor = self.make_extractor(settings.features)
        self.critic = fmd_critic(extractor, Transport.pick(settings.values))
        self.start = self.like_generator("start") if settings.start_weight else None

        # Each update compares as many real sentences as earlier samples.
        self.past = PastSamples(settings.history * settings.batch_size, self.length)
        self.state = self.past.state
        self.real_batches = settings.history

        # One iteration (lines 2 to 10). Each update gets a new batch of real text.
        generator_update = Drawn(self.draw, self.update_generator)
        if settings.features == "learned_words":
            self.set_players(critic=named_weights(critic=[self.critic]))
            self.updates = [*[self.update_extractor] * settings.critic_steps, generator_update]
        else:
            self.set_players()
            self.updates = [generator_update]

    def update_extractor(self, real: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        """Lines 5 and 6: the extractor maximises FMD (Eq. 3) between real text and samples."""
        losses, _ = self.critic.game(real, self.past.read(rng))
        return {"critic": losses.critic}, {}

    def update_generator(self, draw: Draw, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        """Lines 8 and 9: the generator minimises it.

        A sample's cost is what it adds to the distance from real text, less what it adds to the
        distance from earlier samples.
        """
        earlier = self.past.exchange(draw.ids, rng)
        real = self.features(draw.real)
        fake = self.features(draw.ids)
        costs, logs = slopes(self.critic, real, fake, self.features(earlier))

        logits = self.logits_of(draw)
        loss = reinforce_loss(logits, draw.ids, costs)
        if self.start is not None:
            logs["kl_from_start"] = self.kl_from(self.start, logits, draw)
            loss += self.settings.start_weight * logs["kl_from_start"]
        one_batch = draw.real[:: self.real_batches]
        return self.with_likelihood(loss, one_batch, rng), logs
