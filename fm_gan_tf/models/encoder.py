"""The encoder of a variational autoencoder of sentences (Bowman et al. 2016)."""

from typing import Any

import keras
import tensorflow as tf

from fm_gan_tf.models.language_model import LanguageModel
from fm_gan_tf.nn.layers import Serializable, dense, present
from fm_gan_tf.nn.random import Rng, shape_of
from fm_gan_tf.nn.text_cnn import TextCnn


class Encoder(Serializable, keras.Model):
    """q(z | x). It reads a sentence through the generator's embedding."""

    def __init__(self, size: int, latent_size: int, name: str = "encoder", **kwargs: Any) -> None:
        super().__init__(name=name, **kwargs)
        self.size = size
        self.latent_size = latent_size
        self.cnn = TextCnn(size, max(size // 4, 1), "relu", name="encoder_cnn")
        self.posterior = dense(self.cnn.output_size, 2 * latent_size, name)
        self.built = True

    def call(self, inputs: tuple[tf.Tensor, tf.Tensor]) -> list[tf.Tensor]:
        """The inputs of a `TextCnn` to the mean and log variance of z."""
        return tf.split(self.posterior(self.cnn(inputs)), 2, -1)

    def infer(self, model: LanguageModel, ids: tf.Tensor, rng: Rng) -> tuple[tf.Tensor, ...]:
        """A draw of z, and each sentence's KL divergence from the prior."""
        mean, log_variance = self((model.words.embed(ids), present(ids)))
        noise = rng.named("posterior").normal(shape_of(mean))
        latent = mean + tf.exp(log_variance / 2) * noise
        divergence = tf.reduce_sum(mean**2 + tf.exp(log_variance) - 1 - log_variance, -1) / 2
        return latent, divergence
