"""SeqGAN, and the improvements to it in Appendix A of Caccia et al. (2018)."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from fm_gan_tf.data.sentences import PAD
from fm_gan_tf.data.vocabulary import END
from fm_gan_tf.models.leaked_model import DISCRIMINATOR, LeakedModel
from fm_gan_tf.nn import reinforce, sampler
from fm_gan_tf.nn.layers import dense
from fm_gan_tf.nn.likelihood import surprisal
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.replicas import global_mean
from fm_gan_tf.tasks.generate.methods.adversarial import Adversarial
from fm_gan_tf.tasks.generate.methods.settings import RlGanSettings
from fm_gan_tf.training.checkpoints import named_weights
from fm_gan_tf.training.objective import Staged, Tensors


def _present(ids: tf.Tensor) -> tf.Tensor:
    return tf.cast(ids != PAD, tf.float32)


def _mean(values: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    return global_mean(tf.reduce_sum(values * weights), tf.reduce_sum(weights))


class RlGan(Adversarial):
    """The discriminator is a network like the generator, with a score after every token."""

    settings: RlGanSettings

    def prepare(self) -> Mapping[str, Any]:
        model, settings = self.model, self.settings
        if isinstance(model, LeakedModel):
            self._discriminator, owner = model.discriminator, "generator"
        else:
            sizes = (model.symbols, model.size, model.depth)
            self._discriminator, owner = type(model)(*sizes, name=DISCRIMINATOR), "critic"
        if settings.critic_from_generator:
            self._discriminator.words.embedding.assign(model.words.embedding)
            for own, pretrained in zip(
                self._discriminator.layers[1:], model.layers[1:], strict=False
            ):
                own.set_weights(pretrained.get_weights())
        self._head, self._baseline = (
            dense(model.size, 1, name, kernel_initializer="zeros")
            for name in ("verdict", "baseline")
        )
        critic = Staged(self._draw, self._critic_update)
        last = Staged(self._draw_and_value, self._generator_update)
        self.updates = [*[critic] * settings.critic_steps, last]
        heads = named_weights(critic=[self._head, self._baseline])
        return {**named_weights(**{owner: [self._discriminator]}), **heads}

    def _discriminate(self, ids: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The logit of being real after each token, and the value expected before it."""
        states = self._discriminator.states(tf.pad(ids, [[0, 0], [1, 0]], constant_values=END))
        baselines = self._baseline(tf.stop_gradient(states[:, :-1]))[..., 0]
        return self._head(states[:, 1:])[..., 0], baselines

    def _scored(self, ids: tf.Tensor) -> tf.Tensor:
        """1 at each token that gets a score: all of them, or a sentence's last."""
        present = _present(ids)
        if self.settings.step_rewards:
            return present
        return present - tf.pad(present[:, 1:], [[0, 0], [0, 1]])

    def _rewards(self, ids: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        # Centred on an undecided discriminator, so that length alone is neither paid nor punished.
        return (2 * tf.sigmoid(logits) - 1) * self._scored(ids)

    def _returns(self, ids: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        discount = self.settings.discount if self.settings.step_rewards else 1.0
        return reinforce.returns(self._rewards(ids, logits), discount)

    def _rolled_out(self, ids: tf.Tensor, rng: Rng) -> tf.Tensor:
        """For each token, the mean return of sentences that go on from it (Yu et al. 2017)."""
        (batch, length), count = ids.shape, self.settings.rollouts
        kept = tf.sequence_mask(tf.range(1, length + 1), length, tf.int32)
        prefixes = tf.repeat(tf.reshape(ids[:, None] * kept, [-1, length]), count, 0)
        finished = sampler.sample(
            self.model.step,
            self.model.begin(prefixes.shape[0]),
            rng.named("rollouts").uniform(prefixes.shape),
            sampler.Decoding(self.settings.train_temperature),
            prefixes=prefixes,
        )
        values = self._returns(finished, self._discriminate(finished)[0])
        return tf.linalg.diag_part(
            tf.reduce_mean(tf.reshape(values, [batch, length, count, -1]), 2)
        )

    def _draw(self, real: tf.Tensor, rng: Rng) -> tuple[tf.Tensor, tf.Tensor]:
        return real, self.generate(rng, real.shape[0], self.settings.train_temperature)

    def _draw_and_value(self, real: tf.Tensor, rng: Rng) -> tuple[tf.Tensor, ...]:
        _, fake = self._draw(real, rng)
        logits, baselines = self._discriminate(fake)
        values = (
            self._rolled_out(fake, rng) if self.settings.rollouts else self._returns(fake, logits)
        )
        return real, fake, values, baselines * float(self.settings.learned_baseline)

    def _critic_update(self, drawn: Any, rng: Rng) -> tuple[Tensors, Tensors]:
        real, fake = drawn
        real_logits, (fake_logits, baselines) = (
            self._discriminate(real)[0],
            self._discriminate(fake),
        )
        loss = _mean(tf.nn.softplus(-real_logits), self._scored(real))
        loss += _mean(tf.nn.softplus(fake_logits), self._scored(fake))
        targets = tf.stop_gradient(self._returns(fake, fake_logits))
        error = _mean(tf.square(baselines - targets), _present(fake))
        return {"critic": loss + error}, {"loss/discriminator": loss, "loss/baseline": error}

    def _generator_update(self, drawn: Any, rng: Rng) -> tuple[Tensors, Tensors]:
        real, fake, values, baselines = drawn
        logits = self.model.teacher_forced(fake) / self.settings.train_temperature
        policy = reinforce.policy_loss(surprisal(logits, fake), values, baselines)
        loss = tf.reduce_mean(policy) / self.text.lengths.mean()
        if self.settings.entropy_bonus:
            loss -= self.settings.entropy_bonus * _mean(reinforce.entropy(logits), _present(fake))
        logs = {"return": tf.reduce_mean(values[:, 0])}
        return self.generator_losses(loss, real, rng), logs
