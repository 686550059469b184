"""GANs whose critic compares sentence features: FM-GAN (Algorithm 2), TextGAN and GSGAN."""

from collections.abc import Mapping
from typing import Any

import keras
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD
from fm_gan_tf.nn import critic_losses, reinforce, relaxed_decoding
from fm_gan_tf.nn.critic_losses import Losses, zero_sum
from fm_gan_tf.nn.language_model import surprisal
from fm_gan_tf.nn.noise import Noise
from fm_gan_tf.nn.relaxed_decoding import Embedded, embed_tokens
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.ot import IPOT, sinkhorn
from fm_gan_tf.tasks.generate.adversarial import Adversarial
from fm_gan_tf.tasks.generate.gan_settings import FeatureGanSettings, FmGanSettings
from fm_gan_tf.training.checkpoints import named_weights
from fm_gan_tf.training.objective import Staged, Tensors, gather


class FeatureGan(Adversarial):
    """A subclass says how two batches of features are compared."""

    settings: FeatureGanSettings

    def prepare(self) -> Mapping[str, Any]:
        settings = self.settings
        self.extractor = TextCnn(self.model.size, settings.filters, settings.features, name="cnn")
        critic = Staged(self._draw_for_critic, self._critic_update)
        self.updates = [
            *[critic] * settings.critic_steps,
            Staged(self._draw, self._generator_update),
        ]
        return named_weights(critic=[self.extractor])

    def compare(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[Losses, Tensors]:
        raise NotImplementedError

    def charge(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[tf.Tensor, Tensors]:
        """[n]: what each generated sentence adds to the generator's loss, and values to log."""
        raise NotImplementedError

    def _draw(self, real: tf.Tensor, noise: Noise) -> tuple[Any, ...]:
        """Real text, z, and the generator's tokens if the critic is to see tokens."""
        batch, size, latent, ids = real.shape[0], self.model.latent_size, None, None
        if size:
            latent = noise.named("prior").normal([batch, size])
        if self.settings.relaxation != "soft":
            ids = self.generate(noise, batch, self.settings.own_temperature, latent)
        return real, latent, ids

    def _soft(self, real: tf.Tensor, latent: Any, noise: Noise) -> Embedded:
        gumbel = noise.named("gumbel") if self.settings.decoding == "sample" else None
        temperature = self.settings.relaxation_temperature
        return relaxed_decoding.soft_decode(self.model, real.shape, latent, temperature, gumbel)

    def _draw_for_critic(self, real: tf.Tensor, noise: Noise) -> tuple[Embedded, Embedded]:
        _, latent, ids = self._draw(real, noise)
        fake = self._soft(real, latent, noise) if ids is None else embed_tokens(self.model, ids)
        return embed_tokens(self.model, real), fake

    def _features(self, real: Embedded, fake: Embedded) -> tuple[tf.Tensor, tf.Tensor]:
        first, second = (gather(self.extractor(*text)) for text in (real, fake))
        # Pooled maxima all point one way, which leaves a cosine little to tell apart.
        centre = tf.reduce_mean(first, 0) if self.settings.centre_features else 0.0
        return first - centre, second - centre

    def _critic_update(self, drawn: Any, noise: Noise) -> tuple[Tensors, Tensors]:
        return {"critic": self.compare(*self._features(*drawn))[0].critic}, {}

    def _generator_update(self, drawn: Any, noise: Noise) -> tuple[Tensors, Tensors]:
        real, latent, ids = drawn
        loss, logs = self._adversarial_loss(real, latent, ids, noise)
        return self.generator_losses(loss, real, noise), logs

    def _adversarial_loss(
        self, real: tf.Tensor, latent: Any, ids: Any, noise: Noise
    ) -> tuple[tf.Tensor, Tensors]:
        if self.settings.relaxation == "reinforce":
            return self._policy_loss(real, latent, ids)
        if ids is None:
            fake = self._soft(real, latent, noise)
        else:
            fake = relaxed_decoding.through_tokens(self.model, ids, latent)
        losses, logs = self.compare(*self._features(embed_tokens(self.model, real), fake))
        return losses.generator, logs

    def _policy_loss(self, real: tf.Tensor, latent: Any, ids: Any) -> tuple[tf.Tensor, Tensors]:
        features = self._features(embed_tokens(self.model, real), embed_tokens(self.model, ids))
        costs, logs = self.charge(*features)
        # Short sentences are cheap to match, so a generator that is paid for that says little.
        lengths = gather(tf.reduce_sum(tf.cast(ids != PAD, tf.float32), -1))
        expected = reinforce.linear_baseline(costs, lengths * float(self.settings.length_neutral))
        nats = gather(surprisal(self.model.logits(self.model(ids, latent)), ids))
        loss = reinforce.policy_loss(nats, -costs[:, None], -expected[:, None])
        return tf.reduce_mean(loss), logs


class FmGan(FeatureGan):
    settings: FmGanSettings

    def _plan(self, cost: tf.Tensor) -> tf.Tensor:
        if self.settings.solver == "sinkhorn":
            return sinkhorn.solve(cost, self.settings.ipot_beta, self.settings.ipot_iterations)
        return IPOT(*self.settings.ipot)(cost)

    def compare(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[Losses, Tensors]:
        if self.settings.solver == "ipot":
            return critic_losses.feature_movers(real, fake, *self.settings.ipot)
        return zero_sum(tf.reduce_mean(critic_losses.arrival_costs(real, fake, self._plan))), {}

    def charge(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[tf.Tensor, Tensors]:
        costs = critic_losses.arrival_costs(real, fake, self._plan)
        return costs, {"fmd": tf.reduce_mean(costs)}


class TextGan(FeatureGan):
    def compare(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[Losses, Tensors]:
        return zero_sum(critic_losses.squared_mmd(real, fake)), {}

    def charge(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[tf.Tensor, Tensors]:
        return critic_losses.mmd_witness(real, fake), {}


class GsGan(FeatureGan):
    def prepare(self) -> Mapping[str, Any]:
        weights = super().prepare()
        self._head = keras.layers.Dense(1, name="head")
        self._head.build((None, self.extractor.output_size))
        return {**weights, **named_weights(critic=[self._head])}

    def compare(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[Losses, Tensors]:
        return critic_losses.logistic(self._head(real), self._head(fake)), {}

    def charge(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[tf.Tensor, Tensors]:
        return tf.nn.softplus(-self._head(fake)[:, 0]), {}
