"""Cooperative training (Lu et al. 2019): a mediator models an even mix of real text and samples."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from fm_gan_tf.generate.methods.adversarial import Adversarial
from fm_gan_tf.generate.settings import CoTSettings
from fm_gan_tf.nn.likelihood import predicted, surprisal
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.reinforce import divergence
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Drawn, Tensors
from fm_gan_tf.training.weights import named_weights


def generator_loss(logits: tf.Tensor, mediator_logits: tf.Tensor, fake: tf.Tensor) -> tf.Tensor:
    """[batch]: KL from the generator's next word to the mediator's, summed over a sample's
    prefixes. It is exact over the words, so it needs no reward."""
    return tf.reduce_sum(divergence(logits, mediator_logits) * predicted(fake), -1)


class CoT(Adversarial):
    own: CoTSettings

    def prepare(self) -> Mapping[str, Any]:
        self._mediator = self.like_generator("mediator", self.own.mediator_scale)
        mediator = Drawn(self.draw, self._mediator_update)
        last = Drawn(self._draw_and_mediate, self._generator_update)
        self.updates = [*[mediator] * self.settings.critic.critic_steps, last]
        return named_weights(critic=[self._mediator])

    def _draw_and_mediate(self, real: tf.Tensor, rng: Rng) -> tuple[tf.Tensor, ...]:
        _, fake = self.draw(real, rng)
        return real, fake, self._mediator.teacher_forced(fake)

    def _mediator_update(self, drawn: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        loss = 0.0
        for name, ids in zip(("real", "fake"), drawn, strict=True):
            logits = self._mediator.teacher_forced(ids, None, self.dropout(rng.named(name)))
            loss += tf.reduce_mean(tf.reduce_sum(surprisal(logits, ids), -1)) / 2
        return {"critic": loss / self.text.lengths.mean()}, {}

    def _generator_update(self, drawn: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        real, fake, mediator_logits = drawn
        losses = generator_loss(self.model.teacher_forced(fake), mediator_logits, fake)
        loss = tf.reduce_mean(losses) / self.text.lengths.mean()
        return self.generator_losses(loss, real, rng), {}
