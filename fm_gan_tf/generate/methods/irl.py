"""Maximum-entropy inverse reinforcement learning (Shi et al. 2018).

Real text is taken to be drawn in proportion to exp R, where R sums a learned reward over tokens.
"""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from fm_gan_tf.generate.methods.policy_gan import PolicyGan, batch_baseline
from fm_gan_tf.generate.settings import IrlSettings
from fm_gan_tf.nn import reinforce
from fm_gan_tf.nn.layers import Linear, previous_tokens
from fm_gan_tf.nn.likelihood import predicted, surprisal
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.training.objective import Tensors
from fm_gan_tf.training.weights import named_weights


def reward_loss(real: tf.Tensor, fake: tf.Tensor, fake_nats: tf.Tensor) -> tf.Tensor:
    """Has the gradient of real text's NLL, given each sentence's R. The samples, weighted by
    exp R / q, stand in for the partition function."""
    weights = reinforce.importance_weights(fake + fake_nats)
    return tf.reduce_mean(weights * fake) - tf.reduce_mean(real)


def soft_returns(rewards: tf.Tensor, nats: tf.Tensor, entropy_weight: float) -> tf.Tensor:
    """As values, these give the gradient of E[R] plus the weighted entropy of the generator."""
    return reinforce.returns(rewards + entropy_weight * nats, 1.0)


class Irl(PolicyGan):
    own: IrlSettings

    def make_critic(self) -> Mapping[str, Any]:
        self._reward = self.like_generator("reward")
        self._offset = Linear("reward", "offset", (self.model.size, 1), "zeros")
        return named_weights(critic=[self._reward, self._offset])

    def _rewards(self, ids: tf.Tensor) -> tf.Tensor:
        """r(s, a), [batch, time]. It starts as the generator's log probability; from any other
        start, one sample would take all of the importance weight."""
        states = self._reward.states(previous_tokens(ids))
        offsets = self._offset(states)[..., 0] * predicted(ids)
        return offsets - surprisal(self._reward.words.logits(states), ids)

    def _nats(self, ids: tf.Tensor) -> tf.Tensor:
        return surprisal(self.model.teacher_forced(ids), ids)

    def critic_losses(self, real: tf.Tensor, fake: tf.Tensor, rng: Rng) -> tuple[Tensors, Tensors]:
        terms = (self._rewards(real), self._rewards(fake), self._nats(fake))
        loss = reward_loss(*(tf.reduce_sum(x, -1) for x in terms))
        return {"critic": loss / self.text.lengths.mean()}, {}

    def values(self, real: tf.Tensor, fake: tf.Tensor, rng: Rng) -> tuple[tf.Tensor, Any]:
        def returns(ids: tf.Tensor) -> tf.Tensor:
            return soft_returns(self._rewards(ids), self._nats(ids), self.own.entropy_bonus)

        values = self.rolled_out(fake, returns, self.own.rollouts, rng)
        return values, batch_baseline(values, fake)
