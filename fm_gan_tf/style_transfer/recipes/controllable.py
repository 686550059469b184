"""A variational autoencoder whose style code a classifier enforces (Hu et al. 2017).

The equations are that paper's.
"""

from typing import Literal

import tensorflow as tf

from fm_gan_tf.models.rewriter import Content
from fm_gan_tf.nn.layers import Linear
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.relaxations import embed_tokens
from fm_gan_tf.settings import constant
from fm_gan_tf.style_transfer.data.corpus import Corpus
from fm_gan_tf.style_transfer.learning.batches import Batch
from fm_gan_tf.style_transfer.learning.guide import Guide
from fm_gan_tf.style_transfer.learning.likelihood import Likelihood
from fm_gan_tf.style_transfer.learning.objective import RewriterObjective
from fm_gan_tf.style_transfer.learning.schedules import Pretraining, ramp
from fm_gan_tf.style_transfer.learning.writing import write_softly
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Player, Tensors
from fm_gan_tf.training.settings import TrainingSettings
from fm_gan_tf.training.weights import named_weights

# This is set against the likelihood of two sentences, one of each style, so it is 0.025 on the
# paper's scale. At the paper's 1, z would keep too little of a sentence to rewrite it.
_KL_WEIGHT = 0.05
_LATENT_WEIGHT = 0.1  # lambda_z
_UNSUPERVISED_WEIGHT = 0.1  # lambda_u
_ENTROPY_WEIGHT = 0.1  # beta
_FIRST_LOG_VARIANCE = -4.0


class Settings(TrainingSettings):
    # The rewriter
    edit_search: bool = False
    hidden_size: int = 128
    attention: bool = constant(False)
    encoder_style: bool = constant(False)
    marker_threshold: float = constant(2.0)  # Above 1, so no word is hidden.

    # The classifier
    adversarial_weight: float = 4.0
    ramp_steps: int = 50
    pretrain_steps: int = 3000
    pretrain_learning_rate: float | None = 5e-3
    filters: int = 32
    features: Literal["gated", "relu", "tanh"] = "relu"
    relaxation_temperature: float = 0.5
    critic_learning_rate: float | None = 1e-3
    critic_weight_decay: float = 0.1

    # The budget and the optimizer
    train_steps: int = 4200
    eval_every: int = 200
    batch_size: int = 48
    learning_rate: float = 2e-3
    beta1: float = 0.8
    beta2: float = 0.999
    weight_decay: float = 0.02
    clip_norm: float = 1.0
    average_decay: float = 0.99


class Training(RewriterObjective):
    def __init__(self, corpus: Corpus, settings: Settings, seed: int) -> None:
        super().__init__(corpus, settings, seed)
        self._settings = settings
        self._likelihood = Likelihood(self.model, self.texts, scale="sentence")
        self._guide = Guide(self.model, settings.filters, settings.features)
        size = self.model.from_content.kernel.shape[0]
        self._log_variance = Linear("posterior", "log_variance", (size, size), "zeros")
        generator_weights = self.average.weights | named_weights(posterior=[self._log_variance])
        self._pretraining = Pretraining.within(settings.train_steps, settings.pretrain_steps)
        rate = self._pretraining.learning_rate(
            during=settings.pretrain_learning_rate, after=settings.learning_rate
        )
        self.players = {
            "generator": Player.of(generator_weights, settings, learning_rate=rate),
            "critic": Player.of(
                self._guide.weights,
                settings,
                learning_rate=settings.critic_learning_rate or settings.learning_rate,
                weight_decay=settings.critic_weight_decay,
            ),
        }
        self.updates, self.later_phases = self._pretraining.phases(
            during=self._pretrain, after=[self._wake_and_sleep]
        )

    def _written_in(self, content: Content, styles: tf.Tensor) -> Content:
        return content._replace(condition=self.model.condition(content.latent, styles))

    def _vae(self, batch: Batch, rng: Rng, clock: Clock) -> tuple[Tensors, Content]:
        """Eq. 4, and the content with z drawn from q(z|x)."""
        content = self.model.encode(batch.sources, batch.styles, batch.styles)
        mean = content.latent
        log_variance = self._log_variance(mean) + _FIRST_LOG_VARIANCE
        latent = mean + tf.exp(log_variance / 2) * rng.normal(mean.shape)
        drawn = content._replace(latent=latent)
        divergences = mean**2 + tf.exp(log_variance) - log_variance - 1
        kl = tf.reduce_mean(tf.reduce_sum(divergences, -1)) / 2
        reconstruction, _ = self._likelihood.nats(batch.ids, self._written_in(drawn, batch.styles))
        kl_weight = _KL_WEIGHT * ramp(clock, self._settings.ramp_steps)
        return {"generator/reconstruction": reconstruction, "generator/kl": kl_weight * kl}, drawn

    def _pretrain(self, pairs: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        batch = Batch.of(pairs, rng)
        losses, _ = self._vae(batch, rng, clock)
        losses["critic"] = self._guide.supervised_loss(batch)
        return losses, {}

    def _wake_and_sleep(self, pairs: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        settings = self._settings
        batch = Batch.of(pairs, rng)
        targets = batch.other_styles
        losses, content = self._vae(batch, rng, clock)
        soft = write_softly(
            self.model,
            self._written_in(content, targets),
            batch.ids.shape,
            settings.relaxation_temperature,
            feedback_gradient=False,
        )
        style_weight = settings.adversarial_weight * ramp(
            clock, settings.ramp_steps, start=self._pretraining.steps
        )

        # Eq. 7, with a unit variance: the encoder must find the same z in the transfer.
        found = self.model.encode(soft.ids, targets, targets, soft.embedded.vectors).latent
        squares = tf.reduce_sum((found - tf.stop_gradient(content.latent)) ** 2, -1)
        losses["generator/latent"] = _LATENT_WEIGHT * (tf.reduce_mean(squares) / 2)

        # Eq. 6: the classifier must find the new style in the transfer.
        losses["generator/style"] = style_weight * self._guide.nats(soft.embedded, targets)

        # Eq. 10: the classifier learns from transfers too, and is pushed to be sure of them.
        odds = self._guide.odds(embed_tokens(self.model.words, soft.ids), targets)
        entropy = tf.nn.softplus(odds) - odds * tf.sigmoid(odds)
        unsupervised = tf.reduce_mean(tf.nn.softplus(-odds) + _ENTROPY_WEIGHT * entropy)
        losses["critic"] = self._guide.supervised_loss(batch) + _UNSUPERVISED_WEIGHT * unsupervised
        return losses, {}
