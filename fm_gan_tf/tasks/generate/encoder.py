"""A variational autoencoder of sentences (Bowman et al. 2016): what FM-GAN starts from."""

import keras
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD
from fm_gan_tf.nn.language_model import LanguageModel
from fm_gan_tf.nn.noise import Noise, shape_of
from fm_gan_tf.nn.text_cnn import TextCnn


class Encoder(keras.Model):
    """q(z | x), read through the generator's embedding."""

    def __init__(self, size: int, latent_size: int) -> None:
        super().__init__(name="encoder")
        self.cnn = TextCnn(size, max(size // 4, 1), "relu", name="encoder_cnn")
        self.kernel = self.add_weight((self.cnn.output_size, 2 * latent_size), name="kernel")
        self.bias = self.add_weight((2 * latent_size,), "zeros", name="bias")
        self.built = True

    def infer(self, model: LanguageModel, ids: tf.Tensor, noise: Noise) -> tuple[tf.Tensor, ...]:
        """A draw of z, and each sentence's KL divergence from the prior."""
        features = self.cnn(model.embed(ids), tf.cast(ids != PAD, tf.float32))
        mean, log_variance = tf.split(tf.matmul(features, self.kernel) + self.bias, 2, -1)
        latent = mean + tf.exp(log_variance / 2) * noise.named("posterior").normal(shape_of(mean))
        divergence = tf.reduce_sum(mean**2 + tf.exp(log_variance) - 1 - log_variance, -1) / 2
        return latent, divergence
