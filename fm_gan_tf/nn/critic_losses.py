"""Ways to tell two batches of features [n, d] apart."""

from typing import NamedTuple

import tensorflow as tf

from fm_gan_tf.ot.costs import cosine_cost

_BANDWIDTHS = (0.03, 0.1, 0.3, 1.0)  # Of the kernels that MMD averages, in cosine distance.


class Losses(NamedTuple):
    generator: tf.Tensor
    critic: tf.Tensor


def zero_sum(distance: tf.Tensor) -> Losses:
    """Eq. 5 of Chen et al.: the critic maximises what the generator minimises."""
    return Losses(distance, -distance)


def _kernel(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(tf.exp(-cosine_cost(left, right)[..., None] / _BANDWIDTHS), -1)


def squared_mmd(real: tf.Tensor, fake: tf.Tensor) -> tf.Tensor:
    """TextGAN's loss (Zhang et al. 2017), with Gaussian kernels on unit-length features."""
    within = tf.reduce_mean(_kernel(real, real)) + tf.reduce_mean(_kernel(fake, fake))
    return within - 2 * tf.reduce_mean(_kernel(real, fake))


def mmd_witness(real: tf.Tensor, fake: tf.Tensor) -> tf.Tensor:
    """[n]: the slope of `squared_mmd` in the mass of each fake point."""
    near_fake = tf.reduce_mean(_kernel(fake, fake), 0)
    near_real = tf.reduce_mean(_kernel(real, fake), 0)
    return 2 * (near_fake - near_real)


def logistic(real_logits: tf.Tensor, fake_logits: tf.Tensor) -> Losses:
    """The classic GAN loss, in its non-saturating form."""
    critic = tf.reduce_mean(tf.nn.softplus(-real_logits) + tf.nn.softplus(fake_logits))
    return Losses(tf.reduce_mean(tf.nn.softplus(-fake_logits)), critic)
