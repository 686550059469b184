"""LeakGAN: the discriminator rewards a manager, who rewards a worker.

It follows Guo et al. (2017). The model holds all three: see models/hierarchical_model.py.
"""

from typing import Any, Literal

import tensorflow as tf

from fm_gan_tf.generate.policy import Episode, PolicyGan, batch_baseline, weighted_mean
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.models.hierarchical_model import HORIZON, HierarchicalModel
from fm_gan_tf.nn.critic_losses import logistic
from fm_gan_tf.nn.layers import delayed, present, with_start
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.replicas import gather
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.settings import constant
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Drawn, Tensors
from fm_gan_tf.training.settings import TrainingSettings
from fm_gan_tf.training.weights import named_weights

_DELTA = 12.0  # How sharply the rescaling favours the batch's best.


class Settings(TrainingSettings):
    # The generator.
    generator: Literal["lstm"] = "lstm"
    hidden_size: int = 256
    num_layers: int = 1
    tie_weights: bool = True
    goal_size: int = constant(16)  # k

    # Pretraining, by the recipe mle. It keeps that recipe's batch size, betas and average.
    init_checkpoint: str | None = None
    pretrain_steps: int = 3000
    pretrain_learning_rate: float = 6e-3
    weight_decay: float = 0.15
    dropout: float = 0.4
    recurrent_dropout: float = 0.2
    word_dropout: float = 0.05
    patience: int = 3

    # The discriminator, and the manager.
    critic_warmup_steps: int = 100
    critic_steps: int = 1
    critic_learning_rate: float | None = 1e-3
    critic_weight_decay: float = 0.1

    # The worker's loss.
    rollouts: int = 1
    likelihood_weight: float = 0.1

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


class Training(PolicyGan):
    model: HierarchicalModel

    def __init__(self, corpus: Corpus, settings: Settings, seed: int, start: RunFolder) -> None:
        super().__init__(corpus, settings, seed, start)
        self.settings = settings
        model = self.model
        model.discriminator.embedding.kernel.assign(model.words.embedding)
        self.set_players(
            critic=named_weights(generator=[model.discriminator]),
            manager=named_weights(generator=[model.manager, model.to_goal]),
        )
        self.updates = [
            *[Drawn(self.real_and_fake, self.update_discriminator)] * settings.critic_steps,
            Drawn(self.play, self.update_generator),
        ]
        if settings.rollouts:
            self.skip_rollouts_in_warm_up(settings.critic_warmup_steps, settings.train_steps)

    def logits(self, ids: tf.Tensor) -> tf.Tensor:
        return self.model.discriminator(with_start(ids))

    def features_and_goals(self, ids: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        features = self.model.leaked(with_start(ids))
        return features, self.model.goals(features)

    def update_discriminator(self, texts: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        real, fake = texts
        return {"critic": logistic(self.logits(real), self.logits(fake)).critic}, {}

    def play(self, real: tf.Tensor, rng: Rng) -> Episode:
        """Samples, and the value Q of each word. The worker's baseline comes later."""
        fake = self.generate(rng, real.shape[0])

        def verdict(ids: tf.Tensor) -> tf.Tensor:
            return tf.sigmoid(self.logits(ids))[:, None]

        values = self.rolled_out(fake, verdict, self.settings.rollouts, rng)
        return Episode(real, fake, rescaled(values), baselines=0.0)

    def update_generator(self, episode: Episode, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        real, fake, values, _ = episode
        features, goals = self.features_and_goals(fake)

        # The worker is paid the value too, as in FeUdal networks. Without it, it stops early.
        rewards = intrinsic_rewards(features, goals) + values
        of_worker = Episode(real, fake, rewards, batch_baseline(rewards, fake))
        losses = self.with_likelihood(self.policy_loss(of_worker), real, rng)

        # The manager learns from real text too, at a value of 1, in place of interleaved MLE.
        on_real = weighted_mean(goal_agreement(*self.features_and_goals(real)), present(real))
        on_fake = weighted_mean(values * goal_agreement(features, goals), present(fake))
        losses["manager"] = -on_fake - on_real
        return losses, of_worker.logs


def rescaled(values: tf.Tensor) -> tf.Tensor:
    """The bootstrapped rescaled activation, a function of each value's rank in the batch.

    With it, rewards do not vanish under a strong discriminator. Ties share a rank.
    """
    batch = gather(values)
    rank = 0.5 + tf.reduce_sum(1 + tf.sign(batch - values[:, None]), 1) / 2
    return tf.sigmoid(_DELTA * (0.5 - rank / batch.shape[0]))


def goal_agreement(features: tf.Tensor, goals: tf.Tensor) -> tf.Tensor:
    """[batch, time - 1]: cos(f[t + c] - f[t], g[t]). The manager raises it, weighted by value."""
    last = features.shape[1] - 1
    later = tf.gather(features, [min(t + HORIZON, last) for t in range(last)], axis=1)
    return _cosine(later - features[:, :-1], goals[:, :-1])


def intrinsic_rewards(features: tf.Tensor, goals: tf.Tensor) -> tf.Tensor:
    """[batch, time - 1]: the reward of the word that leads to f[t].

    It is the mean, over i from 1 to c, of cos(f[t] - f[t - i], g[t - i]).
    """
    cosines = []
    for lag in range(1, HORIZON + 1):
        cosines.append(_cosine(features - delayed(features, lag), delayed(goals, lag)))
    return tf.add_n(cosines)[:, 1:] / HORIZON


def _cosine(move: tf.Tensor, goals: tf.Tensor) -> tf.Tensor:
    """Goals already have unit length."""
    return tf.reduce_sum(tf.math.l2_normalize(move, -1) * goals, -1)
