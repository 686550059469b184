"""FM-GAN for style transfer: the critics are FMD (Eq. 10 of Chen et al.)."""

from fm_gan_tf.models.critics import Critic, FeatureCritic
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.ot import IPOT
from fm_gan_tf.tasks.style_transfer.methods.cross_aligned import CrossAligned
from fm_gan_tf.tasks.style_transfer.methods.settings import FmGanSettings


class FmGan(CrossAligned):
    settings: FmGanSettings

    def make_critic(self, extractor: TextCnn, style: int) -> Critic:
        return FeatureCritic(extractor, IPOT(*self.settings.ipot))
