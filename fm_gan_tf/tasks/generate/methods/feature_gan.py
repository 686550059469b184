"""GANs whose critic compares sentence features: Algorithm 2 of Chen et al., for any critic."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from fm_gan_tf.models.critics import Critic
from fm_gan_tf.nn import reinforce
from fm_gan_tf.nn.layers import present
from fm_gan_tf.nn.likelihood import surprisal
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.relaxed_decoding import (
    Embedded,
    embed_tokens,
    soft_argmax,
    straight_through_tokens,
)
from fm_gan_tf.nn.replicas import gather
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.tasks.generate.methods.adversarial import Adversarial
from fm_gan_tf.tasks.generate.methods.settings import FeatureGanSettings
from fm_gan_tf.training.checkpoints import named_weights
from fm_gan_tf.training.objective import Staged, Tensors


class FeatureGan(Adversarial):
    """A subclass gives the critic."""

    settings: FeatureGanSettings

    def prepare(self) -> Mapping[str, Any]:
        settings = self.settings
        extractor = TextCnn(self.model.size, settings.filters, settings.features, name="cnn")
        self.critic = self.make_critic(extractor, centre=settings.centre_features)
        critic = Staged(self._draw_for_critic, self._critic_update)
        self.updates = [
            *[critic] * settings.critic_steps,
            Staged(self._draw, self._generator_update),
        ]
        return named_weights(critic=[self.critic])

    def make_critic(self, extractor: TextCnn, **common: Any) -> Critic:
        """`common` are arguments of every critic."""
        raise NotImplementedError

    def _draw(self, real: tf.Tensor, rng: Rng) -> tuple[Any, ...]:
        """Real text, z, and the generator's tokens if the critic is to see tokens."""
        batch, size, latent, ids = real.shape[0], self.model.latent_size, None, None
        if size:
            latent = rng.named("prior").normal([batch, size])
        if self.settings.relaxation != "soft":
            ids = self.generate(rng, batch, self.shape.own_temperature, latent)
        return real, latent, ids

    def _soft(self, real: tf.Tensor, latent: Any, rng: Rng) -> Embedded:
        gumbel = rng.named("gumbel") if self.settings.decoding == "sample" else None
        model, temperature = self.model, self.settings.relaxation_temperature
        memory = model.begin(real.shape[0], latent)
        return soft_argmax(
            model.words, model.advance, memory, real.shape, temperature, gumbel
        ).embedded

    def _embed(self, ids: tf.Tensor) -> Embedded:
        return embed_tokens(self.model.words, ids)

    def _draw_for_critic(self, real: tf.Tensor, rng: Rng) -> tuple[Embedded, Embedded]:
        _, latent, ids = self._draw(real, rng)
        return self._embed(real), self._soft(real, latent, rng) if ids is None else self._embed(ids)

    def _critic_update(self, drawn: Any, rng: Rng) -> tuple[Tensors, Tensors]:
        return {"critic": self.critic.game(*drawn)[0].critic}, {}

    def _generator_update(self, drawn: Any, rng: Rng) -> tuple[Tensors, Tensors]:
        real, latent, ids = drawn
        loss, logs = self._adversarial_loss(real, latent, ids, rng)
        return self.generator_losses(loss, real, rng), logs

    def _adversarial_loss(
        self, real: tf.Tensor, latent: Any, ids: Any, rng: Rng
    ) -> tuple[tf.Tensor, Tensors]:
        if self.settings.relaxation == "reinforce":
            return self._policy_loss(real, latent, ids)
        if ids is None:
            fake = self._soft(real, latent, rng)
        else:
            logits = self.model.teacher_forced(ids, latent)
            fake = straight_through_tokens(self.model.words, ids, logits)
        losses, logs = self.critic.game(self._embed(real), fake)
        return losses.generator, logs

    def _policy_loss(self, real: tf.Tensor, latent: Any, ids: Any) -> tuple[tf.Tensor, Tensors]:
        features = (self.critic.features(self._embed(text)) for text in (real, ids))
        costs, logs = self.critic.sample_costs(*self.critic.whole_batch(*features))
        # Short sentences are cheap to match, so a generator that is paid for that says little.
        lengths = gather(tf.reduce_sum(present(ids), -1))
        expected = reinforce.linear_baseline(costs, lengths * float(self.settings.length_neutral))
        nats = gather(surprisal(self.model.teacher_forced(ids, latent), ids))
        loss = reinforce.policy_loss(nats, -costs[:, None], -expected[:, None])
        return tf.reduce_mean(loss), logs
