"""The cross-aligned autoencoder: the critics are Shen et al.'s (2017) two discriminators."""

from fm_gan_tf.models.critics import Critic, Discriminator
from fm_gan_tf.nn.layers import dense
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.tasks.style_transfer.methods.cross_aligned import CrossAligned


class Cae(CrossAligned):
    critic_share = 0.5

    def make_critic(self, extractor: TextCnn, style: int) -> Critic:
        return Discriminator(extractor, dense(extractor.output_size, 1, f"head{style}"))
