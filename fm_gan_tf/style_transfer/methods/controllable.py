"""Hu et al. (2017): a variational autoencoder whose style code a classifier enforces."""

import tensorflow as tf

from fm_gan_tf.models.rewriter import Content
from fm_gan_tf.nn.layers import Linear
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.relaxations import embed_tokens
from fm_gan_tf.style_transfer.data.corpus import Corpus
from fm_gan_tf.style_transfer.methods.guided import ByClassifier
from fm_gan_tf.style_transfer.methods.mle import Batch
from fm_gan_tf.style_transfer.settings import TransferSettings
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Player, Tensors
from fm_gan_tf.training.weights import named_weights

_KL_WEIGHT = 0.05  # at the paper's 1, z would keep too little of a sentence to rewrite it
_LATENT_WEIGHT, _UNSUPERVISED_WEIGHT, _ENTROPY_WEIGHT = 0.1, 0.1, 0.1  # lambda_z, lambda_u, beta
_FIRST_LOG_VARIANCE = -4.0


class Controllable(ByClassifier):
    def __init__(self, corpus: Corpus, settings: TransferSettings, seed: int) -> None:
        super().__init__(corpus, settings, seed)
        size = self.model.from_content.kernel.shape[0]
        self._log_variance = Linear("posterior", "log_variance", (size, size), "zeros")
        weights = {**self.average.weights, **named_weights(posterior=[self._log_variance])}
        generator = Player.of(weights, settings.optimizer, learning_rate=self.learning_rate)
        self.players = {**self.players, "generator": generator}
        self.updates = [self._pretrain if self.game.pretrain_steps else self._wake_and_sleep]
        if self.game.pretrain_steps:
            self.later_phases = {self.game.pretrain_steps: [self._wake_and_sleep]}

    def _written_in(self, content: Content, styles: tf.Tensor) -> Content:
        return content._replace(condition=self.model.condition(content.latent, styles))

    def _vae(self, batch: Batch, rng: Rng) -> tuple[Tensors, Content]:
        """Eq. 4, and the content with z drawn from q(z|x)."""
        content = self.model.encode(batch.noisy, batch.styles, batch.styles)
        mean, logs = content.latent, self._log_variance(content.latent) + _FIRST_LOG_VARIANCE
        drawn = content._replace(latent=mean + tf.exp(logs / 2) * rng.normal(mean.shape))
        kl = tf.reduce_mean(tf.reduce_sum(mean**2 + tf.exp(logs) - logs - 1, -1)) / 2
        nats, _ = self.reconstruction(batch, self._written_in(drawn, batch.styles))
        weight = _KL_WEIGHT * self.ramp(rng)
        return {"generator/reconstruction": nats, "generator/kl": weight * kl}, drawn

    def _pretrain(self, pairs: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        batch = self.draw(pairs, rng)
        return self._vae(batch, rng)[0] | {"critic": self.supervised_loss(batch)}, {}

    def _wake_and_sleep(self, pairs: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        batch = self.draw(pairs, rng)
        (losses, content), styles = self._vae(batch, rng), 1 - batch.styles
        soft = self.write_softly(self._written_in(content, styles), batch)
        # Eq. 7, with a unit variance: the encoder must find the same z in the transfer.
        found = self.model.encode(soft.ids, styles, styles, soft.embedded.vectors).latent
        gap = tf.reduce_mean(tf.reduce_sum((found - tf.stop_gradient(content.latent)) ** 2, -1)) / 2
        losses["generator/latent"] = _LATENT_WEIGHT * gap
        losses["generator/style"] = self.weight(rng) * self.nats(soft.embedded, styles)  # Eq. 6
        # Eq. 10: the classifier learns from transfers too, and is pushed to be sure of them.
        odds = self.odds(embed_tokens(self.model.words, soft.ids), styles)
        entropy = tf.nn.softplus(odds) - odds * tf.sigmoid(odds)
        unsupervised = tf.reduce_mean(tf.nn.softplus(-odds) + _ENTROPY_WEIGHT * entropy)
        losses["critic"] = self.supervised_loss(batch) + _UNSUPERVISED_WEIGHT * unsupervised
        return losses, {}
