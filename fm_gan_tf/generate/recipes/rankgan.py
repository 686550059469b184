"""RankGAN: a sample is rewarded for ranking high among real sentences.

It follows Lin et al. (2017).
"""

from typing import Any

import tensorflow as tf

from fm_gan_tf.generate.policy import Episode, PolicyGan, batch_baseline
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.messages import UserError
from fm_gan_tf.nn.layers import Linear, present
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.replicas import gather
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.ot.costs import cosine_cost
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

    # Pretraining, by the recipe mle. It keeps that recipe's batch size, betas and average.
    init_checkpoint: str | None = None
    pretrain_steps: int = 3000
    pretrain_learning_rate: float = 6e-3
    weight_decay: float = 0.15
    dropout: float = 0.4
    recurrent_dropout: float = 0.2
    word_dropout: float = 0.05
    patience: int = 3

    # The ranker.
    filters: int = 128
    ranking_gamma: float = constant(4.0)  # How sharply its softmax ranks.
    critic_warmup_steps: int = 100
    critic_steps: int = 1
    critic_learning_rate: float | None = 1e-3
    critic_weight_decay: float = 0.1

    # The generator's loss.
    rollouts: int = 1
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
        if self.batch_size < 2:
            raise UserError("--batch_size must be at least 2, since RankGAN ranks real sentences.")


class Training(PolicyGan):
    def __init__(self, corpus: Corpus, settings: Settings, seed: int, start: RunFolder) -> None:
        super().__init__(corpus, settings, seed, start)
        self.settings = settings
        size = self.model.size
        self.embedding = Linear("ranker", "embedding", (self.model.symbols, size))
        self.embedding.kernel.assign(self.model.words.embedding)
        self.cnn = TextCnn(size, settings.filters, "relu", name="cnn")
        self.project = Linear("ranker", "project", (self.cnn.output_size, settings.filters))
        self.set_players(critic=named_weights(critic=[self.embedding, self.cnn, self.project]))
        self.updates = [
            *[Drawn(self.real_and_fake, self.update_ranker)] * settings.critic_steps,
            Drawn(self.play, self.update_generator),
        ]
        if settings.rollouts:
            self.skip_rollouts_in_warm_up(settings.critic_warmup_steps, settings.train_steps)

    def features(self, ids: tf.Tensor) -> tf.Tensor:
        return self.project(self.cnn((self.embedding.rows(ids), present(ids))))

    def references_and_rivals(self, real: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Half of the real sentences are the references U, and the other half the rivals C."""
        features = gather(self.features(real))
        return features[::2], features[1::2]

    def update_ranker(self, texts: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        real, fake = texts
        references, rivals = self.references_and_rivals(real)
        samples = gather(self.features(fake))
        return {"critic": ranker_loss(references, rivals, samples, self.settings.ranking_gamma)}, {}

    def play(self, real: tf.Tensor, rng: Rng) -> Episode:
        """A word's value is the rank of the sentences that go on from it."""
        fake = self.generate(rng, real.shape[0])
        references, rivals = self.references_and_rivals(real)

        def rank(ids: tf.Tensor) -> tf.Tensor:
            logs = log_rank(self.features(ids), references, rivals, self.settings.ranking_gamma)
            return tf.exp(logs)[:, None]

        values = self.rolled_out(fake, rank, self.settings.rollouts, rng)
        return Episode(real, fake, values, batch_baseline(values, fake))

    def update_generator(self, episode: Episode, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        loss = self.policy_loss(episode)
        return self.with_likelihood(loss, episode.real, rng), episode.logs


def log_rank(
    scored: tf.Tensor, references: tf.Tensor, rivals: tf.Tensor, gamma: float
) -> tf.Tensor:
    """log R(s | U, C) for the features of each s.

    R is the mean over u of a softmax, among s and C, of gamma times the cosine with u.
    """
    own = -gamma * cosine_cost(scored, references)
    others = -gamma * cosine_cost(rivals, references)
    log_shares = tf.math.log_sigmoid(own - tf.reduce_logsumexp(others, 0))
    return tf.reduce_logsumexp(log_shares, -1) - tf.math.log(float(references.shape[0]))


def ranker_loss(references: tf.Tensor, real: tf.Tensor, fake: tf.Tensor, gamma: float) -> tf.Tensor:
    """Each real sentence should rank high among samples, and each sample low among real ones."""
    of_fake = log_rank(fake, references, real, gamma)
    of_real = log_rank(real, references, fake, gamma)
    return tf.reduce_mean(of_fake) - tf.reduce_mean(of_real)
