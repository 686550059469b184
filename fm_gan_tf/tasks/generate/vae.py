"""A variational autoencoder of sentences (Bowman et al. 2016): what FM-GAN starts from."""

import numpy as np
import tensorflow as tf

from fm_gan_tf.nn.language_model import predicted, surprisal
from fm_gan_tf.nn.noise import Noise
from fm_gan_tf.tasks.generate.mle import Mle
from fm_gan_tf.tasks.generate.model_settings import VaeSettings
from fm_gan_tf.training.objective import Tensors

_SENTENCES_AT_ONCE = 64


class Vae(Mle):
    settings: VaeSettings

    def update(self, ids: tf.Tensor, noise: Noise) -> tuple[Tensors, Tensors]:
        nats, divergence = self.likelihood_terms(ids, noise)
        # The weight rises slowly, or the decoder learns to do without z.
        rise = tf.minimum(tf.cast(noise.draw, tf.float32) / self.settings.kl_warmup_steps, 1.0)
        loss = nats + rise * self.settings.kl_weight * divergence
        return {"generator": loss}, {"loss/reconstruction": nats, "loss/kl": divergence}

    @tf.function(reduce_retracing=True, autograph=False)
    def _bound(self, ids: tf.Tensor) -> tf.Tensor:
        assert self.averaged_encoder is not None
        model = self.averaged.model
        latent, divergence = self.averaged_encoder.infer(model, ids, Noise(0))
        nats = tf.reduce_sum(surprisal(model.logits(model(ids, latent)), ids))
        return nats + self.settings.kl_weight * tf.reduce_sum(divergence)

    def validation_loss(self) -> float:
        """The training loss at its full KL weight; at a weight of 1 it bounds the NLL."""
        text = self.corpus.encode(self.corpus.validation)
        ids = text.padded(text.lengths.max())
        parts = np.array_split(ids, -(-len(ids) // _SENTENCES_AT_ONCE))
        return sum(float(self._bound(part)) for part in parts) / float(
            tf.reduce_sum(predicted(ids))
        )
