"""LeakGAN (Guo et al. 2017): the discriminator rewards a manager, who rewards a worker."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from fm_gan_tf.generate.methods.policy_gan import PolicyGan, batch_baseline, weighted_mean
from fm_gan_tf.generate.settings import LeakSettings
from fm_gan_tf.models.hierarchical_model import HORIZON, HierarchicalModel
from fm_gan_tf.nn.critic_losses import logistic
from fm_gan_tf.nn.layers import delayed, present, with_start
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.replicas import gather
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Tensors
from fm_gan_tf.training.weights import named_weights

_DELTA = 12.0  # how sharply the rescaling favours the batch's best


def _along(move: tf.Tensor, goals: tf.Tensor) -> tf.Tensor:
    """The cosine between them; goals have unit length."""
    return tf.reduce_sum(tf.math.l2_normalize(move, -1) * goals, -1)


def rescaled(values: tf.Tensor) -> tf.Tensor:
    """The bootstrapped rescaled activation: a function of each value's rank in the batch, so that
    rewards do not vanish under a strong discriminator."""
    batch = gather(values)
    rank = 0.5 + tf.reduce_sum(1 + tf.sign(batch - values[:, None]), 1) / 2  # ties share a rank
    return tf.sigmoid(_DELTA * (0.5 - rank / batch.shape[0]))


def goal_agreement(features: tf.Tensor, goals: tf.Tensor) -> tf.Tensor:
    """[batch, time - 1]: cos(f[t + c] - f[t], g[t]). The manager raises it, weighted by value."""
    last = features.shape[1] - 1
    later = tf.gather(features, [min(t + HORIZON, last) for t in range(last)], axis=1)
    return _along(later - features[:, :-1], goals[:, :-1])


def intrinsic_rewards(features: tf.Tensor, goals: tf.Tensor) -> tf.Tensor:
    """[batch, time - 1]: for the word that leads to f[t], the mean over i from 1 to c of
    cos(f[t] - f[t - i], g[t - i])."""
    lags = range(1, HORIZON + 1)
    followed = [_along(features - delayed(features, i), delayed(goals, i)) for i in lags]
    return tf.add_n(followed)[:, 1:] / HORIZON


class LeakGan(PolicyGan):
    own: LeakSettings
    model: HierarchicalModel

    def make_critic(self) -> Mapping[str, Any]:
        self.model.discriminator.embedding.kernel.assign(self.model.words.embedding)
        return named_weights(generator=[self.model.discriminator])

    def more_critics(self) -> Mapping[str, Mapping[str, Any]]:
        return {"manager": named_weights(generator=[self.model.manager, self.model.to_goal])}

    def _logits(self, ids: tf.Tensor) -> tf.Tensor:
        return self.model.discriminator(with_start(ids))

    def _features_and_goals(self, ids: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        features = self.model.leaked(with_start(ids))
        return features, self.model.goals(features)

    def critic_losses(self, real: tf.Tensor, fake: tf.Tensor, rng: Rng) -> tuple[Tensors, Tensors]:
        return {"critic": logistic(self._logits(real), self._logits(fake)).critic}, {}

    def values(self, real: tf.Tensor, fake: tf.Tensor, rng: Rng) -> tuple[tf.Tensor, Any]:
        """Q. The baseline comes later, with the intrinsic reward."""

        def verdict(ids: tf.Tensor) -> tf.Tensor:
            return tf.sigmoid(self._logits(ids))[:, None]

        return rescaled(self.rolled_out(fake, verdict, self.own.rollouts, rng)), 0.0

    def generator_update(self, drawn: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        real, fake, values, _ = drawn
        seen = self._features_and_goals(fake)
        # The worker is paid the value too, as in FeUdal networks. Without it, it stops early.
        rewards = intrinsic_rewards(*seen) + values
        worked = (real, fake, rewards, batch_baseline(rewards, fake))
        losses, logs = super().generator_update(worked, rng)
        # Real text, at a value of 1, is the manager's share of the interleaved supervised training.
        supervised = weighted_mean(goal_agreement(*self._features_and_goals(real)), present(real))
        agreement = weighted_mean(values * goal_agreement(*seen), present(fake))
        return losses | {"manager": -agreement - supervised}, logs
