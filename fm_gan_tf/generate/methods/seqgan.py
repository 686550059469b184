"""SeqGAN (Yu et al. 2017): a word's value is the CNN's verdict on sentences that go on from it."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from fm_gan_tf.generate.methods.policy_gan import DiscriminatedGan, PolicyGan, batch_baseline
from fm_gan_tf.generate.methods.rl_gan import RlGan
from fm_gan_tf.generate.settings import GanSettings
from fm_gan_tf.nn.random import Rng


class SeqGan(DiscriminatedGan):
    def make_critic(self) -> Mapping[str, Any]:
        self.entropy_bonus = self.own.entropy_bonus
        return super().make_critic()

    def values(self, real: tf.Tensor, fake: tf.Tensor, rng: Rng) -> tuple[tf.Tensor, Any]:
        def verdict(ids: tf.Tensor) -> tf.Tensor:
            return tf.sigmoid(self.discriminator(ids))[:, None]

        values = self.rolled_out(fake, verdict, self.own.rollouts, rng)
        return values, batch_baseline(values, fake)


def build(corpus: Any, settings: GanSettings, *more: Any) -> PolicyGan:
    return (SeqGan if settings.own.filters and not settings.own.leak else RlGan)(
        corpus, settings, *more
    )
