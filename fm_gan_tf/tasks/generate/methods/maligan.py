"""MaliGAN (Che et al. 2017): likelihood training on the generator's own samples, reweighted."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from fm_gan_tf.models.classifier import Classifier
from fm_gan_tf.nn.critic_losses import logistic
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.reinforce import importance_weights
from fm_gan_tf.tasks.generate.methods.policy_gan import PolicyGan
from fm_gan_tf.tasks.generate.settings import MaliSettings
from fm_gan_tf.training.checkpoints import named_weights
from fm_gan_tf.training.objective import Tensors


class MaliGan(PolicyGan):
    own: MaliSettings

    def make_critic(self) -> Mapping[str, Any]:
        self.discriminator = Classifier(self.model.symbols, self.model.size, self.own.filters)
        self.discriminator.embedding.kernel.assign(self.model.words.embedding)
        return named_weights(critic=[self.discriminator])

    def critic_losses(self, real: tf.Tensor, fake: tf.Tensor, rng: Rng) -> tuple[Tensors, Tensors]:
        return {"critic": logistic(self.discriminator(real), self.discriminator(fake)).critic}, {}

    def values(self, real: tf.Tensor, fake: tf.Tensor, rng: Rng) -> tuple[tf.Tensor, Any]:
        """r = D / (1 - D), normalised over the batch. The logit of D is log r."""
        return importance_weights(self.discriminator(fake))[:, None], 1.0
