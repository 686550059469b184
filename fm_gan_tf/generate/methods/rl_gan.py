"""The improvements to SeqGAN in Appendix A of Caccia et al. (2018)."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from fm_gan_tf.generate.methods.policy_gan import PolicyGan, batch_baseline, weighted_mean
from fm_gan_tf.generate.settings import RlSettings
from fm_gan_tf.models.leaked_model import DISCRIMINATOR, LeakedModel
from fm_gan_tf.nn import reinforce
from fm_gan_tf.nn.layers import dense, present, with_start
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.training.objective import Tensors
from fm_gan_tf.training.weights import named_weights


class RlGan(PolicyGan):
    """The discriminator is a network like the generator, with a score after every token."""

    own: RlSettings

    def make_critic(self) -> Mapping[str, Any]:
        model, settings = self.model, self.own
        self.entropy_bonus = settings.entropy_bonus
        if isinstance(model, LeakedModel):
            self._discriminator, owner = model.discriminator, "generator"
        else:
            sizes = (model.symbols, model.size, model.depth)
            self._discriminator, owner = type(model)(*sizes, name=DISCRIMINATOR), "critic"
        if settings.critic_from_generator:
            self._discriminator.words.embedding.assign(model.words.embedding)
            for own, pretrained in zip(
                self._discriminator.layers[1:], model.layers[1:], strict=False
            ):
                own.set_weights(pretrained.get_weights())
        self._head, self._baseline = (
            dense(model.size, 1, name, kernel_initializer="zeros")
            for name in ("verdict", "baseline")
        )
        heads = named_weights(critic=[self._head, self._baseline])
        return {**named_weights(**{owner: [self._discriminator]}), **heads}

    def _discriminate(self, ids: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The logit of being real after each token, and the value expected before it."""
        states = self._discriminator.states(with_start(ids))
        baselines = self._baseline(tf.stop_gradient(states[:, :-1]))[..., 0]
        return self._head(states[:, 1:])[..., 0], baselines

    def _scored(self, ids: tf.Tensor) -> tf.Tensor:
        """1 at each token that gets a score: all of them, or a sentence's last."""
        inside = present(ids)
        if self.own.step_rewards:
            return inside
        return inside - tf.pad(inside[:, 1:], [[0, 0], [0, 1]])

    def _rewards(self, ids: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        # Centred on an undecided discriminator, so that length alone is neither paid nor punished.
        return (2 * tf.sigmoid(logits) - 1) * self._scored(ids)

    def _returns(self, ids: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        discount = self.own.discount if self.own.step_rewards else 1.0
        return reinforce.returns(self._rewards(ids, logits), discount)

    def values(self, real: tf.Tensor, fake: tf.Tensor, rng: Rng) -> tuple[tf.Tensor, Any]:
        def returns(ids: tf.Tensor) -> tf.Tensor:
            return self._returns(ids, self._discriminate(ids)[0])

        logits, baselines = self._discriminate(fake)
        if count := self.own.rollouts:
            values = self.rolled_out(fake, returns, count, rng)
        else:
            values = self._returns(fake, logits)
        return values, baselines if self.own.learned_baseline else batch_baseline(values, fake)

    def critic_losses(self, real: tf.Tensor, fake: tf.Tensor, rng: Rng) -> tuple[Tensors, Tensors]:
        real_logits, (fake_logits, baselines) = (
            self._discriminate(real)[0],
            self._discriminate(fake),
        )
        loss = weighted_mean(tf.nn.softplus(-real_logits), self._scored(real))
        loss += weighted_mean(tf.nn.softplus(fake_logits), self._scored(fake))
        targets = tf.stop_gradient(self._returns(fake, fake_logits))
        error = weighted_mean(tf.square(baselines - targets), present(fake))
        return {"critic": loss + error}, {"loss/discriminator": loss, "loss/baseline": error}
