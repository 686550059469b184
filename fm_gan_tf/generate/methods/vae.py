"""A variational autoencoder of sentences (Bowman et al. 2016): what FM-GAN starts from."""

import numpy as np
import tensorflow as tf

from fm_gan_tf.language_modeling.mle import Mle
from fm_gan_tf.language_modeling.settings import LatentSettings
from fm_gan_tf.nn.likelihood import predicted, surprisal
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Tensors

_SENTENCES_AT_ONCE = 64


class Vae(Mle):
    @property
    def latent(self) -> LatentSettings:
        assert self.training.latent
        return self.training.latent

    def update(self, ids: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        nats, divergence = self.likelihood_terms(ids, rng)
        # The weight rises slowly, or the decoder learns to do without z.
        rise = tf.minimum(tf.cast(rng.draw, tf.float32) / self.latent.kl_warmup_steps, 1.0)
        loss = nats + rise * self.latent.kl_weight * divergence
        return {"generator": loss}, {"loss/reconstruction": nats, "loss/kl": divergence}

    @tf.function(reduce_retracing=True, autograph=False)
    def _bound(self, ids: tf.Tensor) -> tf.Tensor:
        model, encoder = self.average.averaged
        latent, divergence = encoder.infer(model, ids, Rng(0))
        nats = tf.reduce_sum(surprisal(model.teacher_forced(ids, latent), ids))
        return nats + self.latent.kl_weight * tf.reduce_sum(divergence)

    def validation_loss(self) -> float:
        """The training loss at its full KL weight; at a weight of 1 it bounds the NLL."""
        text = self.corpus.encode(self.corpus.validation)
        ids = text.padded(text.lengths.max())
        parts = np.array_split(ids, -(-len(ids) // _SENTENCES_AT_ONCE))
        return sum(float(self._bound(part)) for part in parts) / float(
            tf.reduce_sum(predicted(ids))
        )
