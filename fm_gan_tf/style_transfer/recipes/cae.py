"""A rewriter with attention, whose critics are cross-aligned discriminators.

It learns to restore a sentence whose markers of style are hidden, and to restore it from its own
transfer. The discriminators are those of Shen et al. (2017).
"""

from typing import Any, Literal

import tensorflow as tf

from fm_gan_tf.models.critics import Critic, Discriminator
from fm_gan_tf.nn.layers import dense
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.settings import constant
from fm_gan_tf.style_transfer.data.corpus import STYLES, Corpus
from fm_gan_tf.style_transfer.learning.batches import Batch
from fm_gan_tf.style_transfer.learning.critics import StyleCritics, Trace
from fm_gan_tf.style_transfer.learning.likelihood import Likelihood
from fm_gan_tf.style_transfer.learning.objective import RewriterObjective
from fm_gan_tf.style_transfer.learning.schedules import Pretraining, ramp
from fm_gan_tf.style_transfer.learning.writing import greedy_transfers
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Drawn, Player, Tensors
from fm_gan_tf.training.settings import TrainingSettings
from fm_gan_tf.training.weights import named_weights


class Settings(TrainingSettings):
    # The rewriter
    edit_search: bool = True
    hidden_size: int = 128
    marker_threshold: float = 0.7
    attention: bool = constant(True)
    encoder_style: bool = constant(False)

    # The likelihood losses
    marker_noise: float = 0.9
    word_noise: float = 0.02
    back_translation_weight: float = 1.0
    ramp_steps: int = 400
    likelihood_scale: str = constant("token")

    # The critics
    adversarial_weight: float = 0.1
    pretrain_steps: int = 0
    pretrain_learning_rate: float | None = None
    critic: str | None = None
    critic_input: str = "both"
    filters: int = 32
    features: Literal["gated", "relu", "tanh"] = "relu"
    relaxation_temperature: float = 0.3
    critic_steps: int = 1
    critic_learning_rate: float | None = 1e-3
    critic_weight_decay: float = 0.1
    shared_extractor: bool = constant(False)
    feedback_gradient: bool = constant(True)

    # The budget and the optimizer
    train_steps: int = 1000
    eval_every: int = 250
    batch_size: int = 48
    learning_rate: float = 4e-3
    beta1: float = 0.8
    beta2: float = 0.999
    weight_decay: float = 0.02
    clip_norm: float = 1.0
    average_decay: float = 0.995


class Training(RewriterObjective):
    def __init__(self, corpus: Corpus, settings: Settings, seed: int) -> None:
        super().__init__(corpus, settings, seed)
        self._settings = settings
        self._likelihood = Likelihood(self.model, self.texts, settings.likelihood_scale)
        self._critics = StyleCritics(self.model, settings, self._make_critic)
        self._pretraining = Pretraining.within(settings.train_steps, settings.pretrain_steps)
        rate = self._pretraining.learning_rate(
            during=settings.pretrain_learning_rate, after=settings.learning_rate
        )
        self.players = {
            "generator": Player.of(self.average.weights, settings, learning_rate=rate),
            "critic": Player.of(
                named_weights(critic=self._critics.critics),
                settings,
                learning_rate=settings.critic_learning_rate or settings.learning_rate,
                weight_decay=settings.critic_weight_decay,
            ),
        }
        # The generator's update moves the critics too, since it has computed all that they need.
        critics_alone = [Drawn(self._traces, self._update_critics)] * (settings.critic_steps - 1)
        self.updates, self.later_phases = self._pretraining.phases(
            during=Drawn(self._draw_transfers, self._pretrain), after=[*critics_alone, self._update]
        )

    def _make_critic(self, extractor: TextCnn, style: int) -> Critic:
        return Discriminator(extractor, dense(extractor.output_size, 1, f"head{style}"))

    def _draw(self, pairs: tf.Tensor, rng: Rng) -> Batch:
        settings = self._settings
        batch = Batch.of(pairs, rng)
        return batch.hiding(self.salience, settings.marker_noise, settings.word_noise, rng)

    def _update(self, pairs: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        settings = self._settings
        batch = self._draw(pairs, rng)
        transfers = self._critics.transfers(batch)
        losses, states = self._likelihood_losses(batch, transfers.ids, clock)
        # The mean of the two discriminators' losses takes the place of Eq. 10.
        game, logs = self._critics.game(self._critics.real(batch, states), transfers)
        weight = settings.adversarial_weight * ramp(
            clock, settings.ramp_steps, start=self._pretraining.steps
        )
        losses["generator/adversarial"] = weight * (game.generator / len(STYLES))
        losses["critic"] = game.critic / len(STYLES)
        return losses, logs

    def _likelihood_losses(
        self, batch: Batch, transfers: tf.Tensor, clock: Clock
    ) -> tuple[Tensors, tf.Tensor]:
        """Also gives the decoder's states on real text, which Professor Forcing compares with."""
        settings = self._settings
        reconstruction, states = self._likelihood.reconstruction(batch)  # Eq. 9
        losses = {"generator/reconstruction": reconstruction}
        if settings.back_translation_weight:
            back_translation = self._likelihood.back_translation(batch, transfers)
            weight = settings.back_translation_weight * ramp(clock, settings.ramp_steps)
            losses["generator/back_translation"] = weight * back_translation
        return losses, states

    def _draw_transfers(self, pairs: tf.Tensor, rng: Rng) -> tuple[Batch, tf.Tensor]:
        batch = self._draw(pairs, rng)
        return batch, greedy_transfers(self.model, batch)

    def _pretrain(self, drawn: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        batch, transfers = drawn
        losses, _ = self._likelihood_losses(batch, transfers, clock)
        return losses, {}

    def _traces(self, pairs: tf.Tensor, rng: Rng) -> tuple[Trace, Trace]:
        batch = self._draw(pairs, rng)
        _, states = self._likelihood.reconstruction(batch)
        return self._critics.real(batch, states), self._critics.transfers(batch)

    def _update_critics(self, traces: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        game, _ = self._critics.game(*traces)
        return {"critic": game.critic / len(STYLES)}, {}
