"""FM-GAN: Algorithm 2 of Chen et al. (2018). The comments give its line numbers.

TextGAN and GSGAN are the same algorithm with another critic.
"""

import functools
from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from fm_gan_tf.generate.methods.adversarial import Adversarial
from fm_gan_tf.generate.methods.history import PastSamples, slopes
from fm_gan_tf.generate.settings import FeatureSettings
from fm_gan_tf.models.critics import (
    Critic,
    Discriminator,
    FeatureCritic,
    MmdCritic,
    SinkhornCritic,
    users_critic,
)
from fm_gan_tf.nn import reinforce
from fm_gan_tf.nn.critic_losses import Losses
from fm_gan_tf.nn.layers import dense
from fm_gan_tf.nn.likelihood import predicted, surprisal
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.relaxations import (
    Embedded,
    embed_tokens,
    soft_argmax,
    straight_through_tokens,
)
from fm_gan_tf.nn.replicas import gather
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.nn.word_sum import WordSum
from fm_gan_tf.ot import IPOT
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Drawn, Tensors
from fm_gan_tf.training.weights import named_weights


class FmGan(Adversarial):
    own: FeatureSettings

    def prepare(self) -> Mapping[str, Any]:
        cnn, centre = self.own.cnn, self.own.centre_features
        make = functools.partial(users_critic, cnn.critic) if cnn.critic else self.make_critic
        if self.own.sums_words:
            extractor: Any = WordSum.of(self.model.words.embedding.numpy(), self.text.ids)
        else:
            extractor = TextCnn(self.model.size, cnn.filters, cnn.features, name="cnn")
        self.critic = make(extractor, centre=centre)
        self._start = self.like_generator("start") if self.own.start_weight else None
        self._past = PastSamples(self.own.history * self.batch_size, self.length)
        self.state, self.real_batches = self._past.state, max(self.own.history, 1)
        # One iteration (lines 2 to 10). Each update gets a new batch of real text.
        critic_steps = self.settings.critic.critic_steps * (cnn.features != "words")
        self.updates = [
            *[Drawn(self.sample_texts, self.update_extractor)] * critic_steps,
            Drawn(self.sample, self.update_generator),
        ]
        return named_weights(critic=[self.critic]) if critic_steps else {}

    def sample(self, real: tf.Tensor, rng: Rng) -> tuple[Any, ...]:
        """Line 4: real text and z. If the critic is to see words, they are drawn here too."""
        batch, size, ids = real.shape[0] // self.real_batches, self.model.latent_size, None
        latent = rng.named("prior").normal([batch, size]) if size else None
        if self.own.relaxation != "soft":
            ids = self.generate(rng, batch, self.shape.own_temperature, latent)
        return real, latent, ids

    def sample_texts(self, real: tf.Tensor, rng: Rng) -> tuple[Any, Any]:
        """W_e x and G(z), where no gradient has to reach the generator."""
        if self.own.history:
            return self._embed(real), self._embed(self._past.read(rng))
        _, latent, ids = self.sample(real, rng)
        return self._embed(real), self._soft(real, latent, rng) if ids is None else self._embed(ids)

    def distance(self, real: Any, fake: Any) -> tuple[Losses, Tensors]:
        """Line 5: the features F and F'. Then FMD between them (Eq. 3), by IPOT (Algorithm 1)."""
        features = self.critic.features(real), self.critic.features(fake)
        return self.critic.compare(*self.critic.whole_batch(*features))

    def update_extractor(self, texts: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        """Line 6: the extractor maximises the distance."""
        return {"critic": self.distance(*texts)[0].critic}, {}

    def update_generator(self, drawn: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        """Lines 8 and 9: the generator minimises it. The paper's relaxation is `soft`."""
        real, latent, ids = drawn
        if self.own.relaxation == "reinforce":
            loss, logs = self._policy_loss(real, latent, ids, rng)
        else:
            fake = self._soft(real, latent, rng) if ids is None else self._through(ids, latent)
            (loss, _), logs = self.distance(self._embed(real), fake)
        return self.generator_losses(loss, real[:: self.real_batches], rng), logs

    def make_critic(self, extractor: TextCnn, **common: Any) -> Critic:
        transport = self.own.transport
        assert transport
        common["debiased"] = transport.debiased
        if transport.solver == "sinkhorn":
            return SinkhornCritic(extractor, *transport.arguments[:2], **common)
        return FeatureCritic(extractor, IPOT(*transport.arguments), **common)

    def _embed(self, ids: tf.Tensor) -> Any:
        return ids if self.own.sums_words else embed_tokens(self.model.words, ids)

    def _soft(self, real: tf.Tensor, latent: Any, rng: Rng) -> Embedded:
        """G(z) by soft-argmax (Eq. 7)."""
        gumbel = rng.named("gumbel") if self.shape.decoding == "sample" else None
        model, tau = self.model, self.own.cnn.relaxation_temperature
        memory = model.begin(real.shape[0], latent)
        return soft_argmax(model.words, model.advance, memory, real.shape, tau, gumbel).embedded

    def _through(self, ids: tf.Tensor, latent: Any) -> Embedded:
        logits = self.model.teacher_forced(ids, latent)
        return straight_through_tokens(self.model.words, ids, logits)

    def _policy_loss(self, real: Any, latent: Any, ids: Any, rng: Rng) -> tuple[tf.Tensor, Tensors]:
        """REINFORCE on what each sample adds to the distance, held near the start by KL."""
        texts = [real, ids, self._past.exchange(ids, rng)] if self.own.history else [real, ids]
        costs, logs = slopes(self.critic, *(self.critic.features(self._embed(x)) for x in texts))
        temperature = self.shape.own_temperature
        logits = self.model.teacher_forced(ids, latent) / temperature
        rewards = -reinforce.standardised(costs)[:, None]
        loss = tf.reduce_mean(reinforce.policy_loss(gather(surprisal(logits, ids)), rewards, 0.0))
        if self._start:
            start = tf.stop_gradient(self._start.teacher_forced(ids, latent)) / temperature
            by_token = reinforce.divergence(logits, start) * predicted(ids)
            logs["kl_from_start"] = tf.reduce_mean(tf.reduce_sum(by_token, -1))
            loss += self.own.start_weight * logs["kl_from_start"]
        return loss, logs


class TextGan(FmGan):
    """Zhang et al. (2017): the critic is the maximum mean discrepancy."""

    def make_critic(self, extractor: TextCnn, **common: Any) -> Critic:
        return MmdCritic(extractor, **common)


class GsGan(FmGan):
    """Kusner and Hernández-Lobato (2016): a discriminator that reads Gumbel-softmax samples."""

    def make_critic(self, extractor: TextCnn, **common: Any) -> Critic:
        return Discriminator(extractor, dense(extractor.output_size, 1, "head"), **common)
