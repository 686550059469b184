"""TextGAN (Zhang et al. 2017): the critic is the maximum mean discrepancy."""

from typing import Any

from fm_gan_tf.models.critics import Critic, MmdCritic
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.tasks.generate.methods.feature_gan import FeatureGan


class TextGan(FeatureGan):
    def make_critic(self, extractor: TextCnn, **common: Any) -> Critic:
        return MmdCritic(extractor, **common)
