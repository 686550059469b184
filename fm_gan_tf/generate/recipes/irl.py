"""Maximum-entropy inverse reinforcement learning.

It follows Shi et al. (2018). Real text is taken to be drawn in proportion to exp R, where R sums
a learned reward over a sentence's tokens.
"""

from typing import Any

import tensorflow as tf

from fm_gan_tf.generate.policy import Episode, PolicyGan, batch_baseline
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.nn import reinforce
from fm_gan_tf.nn.layers import Linear, previous_tokens
from fm_gan_tf.nn.likelihood import predicted, surprisal
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.runs.run_folder import RunFolder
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

    # The reward.
    critic_warmup_steps: int = 100
    critic_steps: int = 1
    critic_learning_rate: float | None = 1e-4
    critic_weight_decay: float = 0.1

    # The generator's loss.
    rollouts: int = 0
    entropy_bonus: float = 1.0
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
        self.settings = settings
        # The reward starts as the generator's log probability. From any other start, one sample
        # would take all of the importance weight.
        self.reward = self.like_generator("reward")
        self.offset = Linear("reward", "offset", (self.model.size, 1), "zeros")
        self.set_players(critic=named_weights(critic=[self.reward, self.offset]))
        self.updates = [
            *[Drawn(self.real_and_fake, self.update_reward)] * settings.critic_steps,
            Drawn(self.play, self.update_generator),
        ]
        if settings.rollouts:
            self.skip_rollouts_in_warm_up(settings.critic_warmup_steps, settings.train_steps)

    def rewards(self, ids: tf.Tensor) -> tf.Tensor:
        """r(s, a), [batch, time]."""
        states = self.reward.states(previous_tokens(ids))
        offsets = self.offset(states)[..., 0] * predicted(ids)
        return offsets - surprisal(self.reward.words.logits(states), ids)

    def nats(self, ids: tf.Tensor) -> tf.Tensor:
        return surprisal(self.model.teacher_forced(ids), ids)

    def update_reward(self, texts: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        real, fake = texts
        loss = reward_loss(
            tf.reduce_sum(self.rewards(real), -1),
            tf.reduce_sum(self.rewards(fake), -1),
            tf.reduce_sum(self.nats(fake), -1),
        )
        return {"critic": loss / self.text.lengths.mean()}, {}

    def play(self, real: tf.Tensor, rng: Rng) -> Episode:
        """A word's value is the reward, and the surprisal, from there on."""
        fake = self.generate(rng, real.shape[0])

        def returns(ids: tf.Tensor) -> tf.Tensor:
            return soft_returns(self.rewards(ids), self.nats(ids), self.settings.entropy_bonus)

        values = self.rolled_out(fake, returns, self.settings.rollouts, rng)
        return Episode(real, fake, values, batch_baseline(values, fake))

    def update_generator(self, episode: Episode, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        loss = self.policy_loss(episode)
        return self.with_likelihood(loss, episode.real, rng), episode.logs


def reward_loss(real: tf.Tensor, fake: tf.Tensor, fake_nats: tf.Tensor) -> tf.Tensor:
    """Has the gradient of real text's NLL, given each sentence's R.

    The samples, weighted by exp R / q, stand in for the partition function.
    """
    weights = reinforce.importance_weights(fake + fake_nats)
    return tf.reduce_mean(weights * fake) - tf.reduce_mean(real)


def soft_returns(rewards: tf.Tensor, nats: tf.Tensor, entropy_weight: float) -> tf.Tensor:
    """As values, these give the gradient of E[R] plus the weighted entropy of the generator."""
    return reinforce.returns(rewards + entropy_weight * nats, 1.0)
