"""A rewriter with attention, trained by likelihood alone.

It learns to restore a sentence whose markers of style are hidden, and to restore it from its own
transfer.
"""

from typing import Any

import tensorflow as tf

from fm_gan_tf.nn.random import Rng
from fm_gan_tf.settings import constant
from fm_gan_tf.style_transfer.data.corpus import Corpus
from fm_gan_tf.style_transfer.learning.batches import Batch
from fm_gan_tf.style_transfer.learning.likelihood import Likelihood
from fm_gan_tf.style_transfer.learning.objective import RewriterObjective
from fm_gan_tf.style_transfer.learning.schedules import ramp
from fm_gan_tf.style_transfer.learning.writing import greedy_transfers
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Drawn, Player, Tensors
from fm_gan_tf.training.settings import TrainingSettings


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

    # The budget and the optimizer
    train_steps: int = 1000
    eval_every: int = 250
    batch_size: int = 48
    learning_rate: float = 4e-3
    beta1: float = 0.9
    beta2: float = 0.999
    weight_decay: float = 0.02
    clip_norm: float = 1.0
    average_decay: float = 0.995


class Training(RewriterObjective):
    def __init__(self, corpus: Corpus, settings: Settings, seed: int) -> None:
        super().__init__(corpus, settings, seed)
        self._settings = settings
        self._likelihood = Likelihood(self.model, self.texts, settings.likelihood_scale)
        self.players = {"generator": Player.of(self.average.weights, settings)}
        self.updates = [Drawn(self._draw, self._update)]

    def _draw(self, pairs: tf.Tensor, rng: Rng) -> tuple[Batch, tf.Tensor | None]:
        settings = self._settings
        batch = Batch.of(pairs, rng)
        batch = batch.hiding(self.salience, settings.marker_noise, settings.word_noise, rng)
        if not settings.back_translation_weight:
            return batch, None
        return batch, greedy_transfers(self.model, batch)

    def _update(self, drawn: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        settings = self._settings
        batch, transfers = drawn
        reconstruction, _ = self._likelihood.reconstruction(batch)  # Eq. 9 of Chen et al.
        losses = {"generator/reconstruction": reconstruction}
        if settings.back_translation_weight:
            back_translation = self._likelihood.back_translation(batch, transfers)
            weight = settings.back_translation_weight * ramp(clock, settings.ramp_steps)
            losses["generator/back_translation"] = weight * back_translation
        return losses, {}
