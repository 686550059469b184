"""MaliGAN (Che et al. 2017): likelihood training on the generator's own samples, reweighted."""

from typing import Any

import tensorflow as tf

from fm_gan_tf.generate.methods.policy_gan import DiscriminatedGan
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.reinforce import importance_weights


class MaliGan(DiscriminatedGan):
    def values(self, real: tf.Tensor, fake: tf.Tensor, rng: Rng) -> tuple[tf.Tensor, Any]:
        """r = D / (1 - D), normalised over the batch. The logit of D is log r."""
        return importance_weights(self.discriminator(fake))[:, None], 1.0
