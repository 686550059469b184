"""GSGAN (Kusner and Hernández-Lobato 2016): a discriminator that reads Gumbel-softmax samples."""

from typing import Any

from fm_gan_tf.models.critics import Critic, Discriminator
from fm_gan_tf.nn.layers import dense
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.tasks.generate.methods.feature_gan import FeatureGan


class GsGan(FeatureGan):
    def make_critic(self, extractor: TextCnn, **common: Any) -> Critic:
        return Discriminator(extractor, dense(extractor.output_size, 1, "head"), **common)
