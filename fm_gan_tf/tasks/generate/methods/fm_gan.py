"""FM-GAN: the critic is the feature-mover's distance (Algorithm 2 of Chen et al.)."""

from typing import Any

from fm_gan_tf.models.critics import Critic, FeatureCritic, SinkhornCritic
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.ot import IPOT
from fm_gan_tf.tasks.generate.methods.feature_gan import FeatureGan
from fm_gan_tf.tasks.generate.methods.settings import FmGanSettings


class FmGan(FeatureGan):
    settings: FmGanSettings

    def make_critic(self, extractor: TextCnn, **common: Any) -> Critic:
        beta, iterations, _ = self.settings.ipot
        if self.settings.solver == "sinkhorn":
            return SinkhornCritic(extractor, beta, iterations, **common)
        return FeatureCritic(extractor, IPOT(*self.settings.ipot), **common)
