"""GANs whose generator is a policy, trained by the rewards that a critic gives its samples."""

from collections.abc import Callable, Mapping
from typing import Any

import tensorflow as tf

from fm_gan_tf.generate.methods.adversarial import Adversarial
from fm_gan_tf.models.classifier import Classifier
from fm_gan_tf.nn import reinforce, sampler
from fm_gan_tf.nn.critic_losses import logistic
from fm_gan_tf.nn.layers import present
from fm_gan_tf.nn.likelihood import surprisal
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.replicas import gather, global_mean
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Drawn, Tensors
from fm_gan_tf.training.weights import named_weights


def weighted_mean(values: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    return global_mean(tf.reduce_sum(values * weights), tf.reduce_sum(weights))


def batch_baseline(values: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
    """[time]: the mean value at each place, among the sentences that reach it."""
    total, count = (tf.reduce_sum(gather(x * present(ids)), 0) for x in (values, 1.0))
    return tf.math.divide_no_nan(total, count)


class PolicyGan(Adversarial):
    """A subclass gives the critic, its loss, and the value of each token."""

    entropy_bonus = 0.0

    def make_critic(self) -> Mapping[str, Any]:
        """Returns its weights."""
        raise NotImplementedError

    def critic_losses(self, real: tf.Tensor, fake: tf.Tensor, rng: Rng) -> tuple[Tensors, Tensors]:
        raise NotImplementedError

    def values(self, real: tf.Tensor, fake: tf.Tensor, rng: Rng) -> tuple[tf.Tensor, Any]:
        """The value of each token of `fake`, [batch, time] or [batch, 1], and a baseline."""
        raise NotImplementedError

    def policy_loss(self, fake: tf.Tensor, logits: tf.Tensor, values: Any, baselines: Any) -> Any:
        policy = reinforce.policy_loss(surprisal(logits, fake), values, baselines)
        loss = tf.reduce_mean(policy) / self.text.lengths.mean()
        if bonus := self.entropy_bonus:
            loss -= bonus * weighted_mean(reinforce.entropy(logits), present(fake))
        return loss

    def prepare(self) -> Mapping[str, Any]:
        critic = Drawn(self.draw, lambda drawn, rng, _: self.critic_losses(drawn[0], drawn[1], rng))
        last = Drawn(self._draw_and_value, self.generator_update)
        self.updates = [*[critic] * self.settings.critic.critic_steps, last]
        self.temperature = self.shape.own_temperature
        if (warmup := self.settings.critic_warmup_steps) and getattr(self.own, "rollouts", 0):
            # Rollouts cost far more than the critic does, so its warm-up goes without them.
            self.later_phases, self.updates = {warmup: self.updates}, [critic] * len(self.updates)
        return self.make_critic()

    def rolled_out(
        self, ids: tf.Tensor, returns: Callable[[tf.Tensor], tf.Tensor], count: int, rng: Rng
    ) -> tf.Tensor:
        """For each token, the mean return of `count` sentences that go on from it (Yu et al. 2017).

        `returns` gives [batch, time], or [batch, 1]. With no rollouts, it is applied to `ids`.
        """
        if not count:
            return returns(ids) + tf.zeros(ids.shape)
        batch, length = ids.shape
        kept = tf.sequence_mask(tf.range(1, length + 1), length, tf.int32)
        prefixes = tf.repeat(tf.reshape(ids[:, None] * kept, [-1, length]), count, 0)
        finished = sampler.sample(
            self.model.step,
            self.model.begin(prefixes.shape[0]),
            rng.named("rollouts").uniform(prefixes.shape),
            sampler.Decoding(self.temperature),
            prefixes=prefixes,
        )
        values = tf.broadcast_to(returns(finished), prefixes.shape)
        return tf.linalg.diag_part(
            tf.reduce_mean(tf.reshape(values, [batch, length, count, -1]), 2)
        )

    def _draw_and_value(self, real: tf.Tensor, rng: Rng) -> tuple[tf.Tensor, ...]:
        _, fake = self.draw(real, rng)
        return real, fake, *self.values(real, fake, rng)

    def generator_update(self, drawn: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        real, fake, values, baselines = drawn
        logits = self.model.teacher_forced(fake) / self.temperature
        loss = self.policy_loss(fake, logits, values, baselines)
        return self.generator_losses(loss, real, rng), {"return": tf.reduce_mean(values[:, 0])}


class DiscriminatedGan(PolicyGan):
    """Its critic is a CNN that gives a whole sentence's logit of being real."""

    def make_critic(self) -> Mapping[str, Any]:
        self.discriminator = Classifier(self.model.symbols, self.model.size, self.own.filters)
        self.discriminator.embedding.kernel.assign(self.model.words.embedding)
        return named_weights(critic=[self.discriminator])

    def critic_losses(self, real: tf.Tensor, fake: tf.Tensor, rng: Rng) -> tuple[Tensors, Tensors]:
        return {"critic": logistic(self.discriminator(real), self.discriminator(fake)).critic}, {}
