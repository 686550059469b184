"""Translates into French, and back into the style that is wanted (Prabhumoye et al. 2018)."""

from typing import Literal

import numpy as np
import tensorflow as tf

from fm_gan_tf.data import batches
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.settings import constant
from fm_gan_tf.style_transfer.data import pivot
from fm_gan_tf.style_transfer.data.corpus import STYLES, Corpus
from fm_gan_tf.style_transfer.learning.batches import Batch, rows_and_styles
from fm_gan_tf.style_transfer.learning.guide import Guide
from fm_gan_tf.style_transfer.learning.likelihood import Likelihood
from fm_gan_tf.style_transfer.learning.objective import RewriterObjective
from fm_gan_tf.style_transfer.learning.schedules import Pretraining, ramp
from fm_gan_tf.style_transfer.learning.writing import in_other_style, write_softly
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Player, Tensors
from fm_gan_tf.training.settings import TrainingSettings

SENTENCES_OF_A_STYLE = 6000  # Translating them takes about as long as training does.


class Settings(TrainingSettings):
    # The rewriter
    edit_search: bool = False
    hidden_size: int = 128
    attention: bool = constant(True)
    encoder_style: bool = constant(False)
    marker_threshold: float = constant(2.0)  # Above 1, so no word is hidden.
    pivot: bool = constant(True)

    # The classifier
    adversarial_weight: float = 4.0
    ramp_steps: int = 50
    pretrain_steps: int = 800
    pretrain_learning_rate: float | None = 5e-3
    filters: int = 32
    features: Literal["gated", "relu", "tanh"] = "relu"
    relaxation_temperature: float = 0.5
    critic_learning_rate: float | None = 1e-3
    critic_weight_decay: float = 0.1

    # The budget and the optimizer
    train_steps: int = 1400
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
        self._english = []
        self._french = []
        for rows in corpus.train:
            chosen = np.random.default_rng(seed).permutation(len(rows))[:SENTENCES_OF_A_STYLE]
            english = [rows[line][: corpus.length] for line in chosen]
            self._english.append(corpus.encode(english))
            self._french.append(pivot.encode(english))
        self._pretraining = Pretraining.within(settings.train_steps, settings.pretrain_steps)
        rate = self._pretraining.learning_rate(
            during=settings.pretrain_learning_rate, after=settings.learning_rate
        )
        self.players = {
            "generator": Player.of(self.average.weights, settings, learning_rate=rate),
            "critic": Player.of(
                self._guide.weights,
                settings,
                learning_rate=settings.critic_learning_rate or settings.learning_rate,
                weight_decay=settings.critic_weight_decay,
            ),
        }
        self.updates, self.later_phases = self._pretraining.phases(
            during=self._pretrain, after=[self._update]
        )

    def batches(self, first: int) -> tf.data.Dataset:
        """[batch, 2, time]: for each style, a sentence and then its French."""
        size = self.batch_size
        french_width = pivot.width(self.width)
        of_each_style = []
        for style in STYLES:
            seed = 2 * self.seed + style  # One seed draws the same lines of both languages.
            english = batches.uniform(self._english[style], size, self.width, seed, first)
            french = batches.uniform(self._french[style], size, french_width, seed, first)
            both = tf.data.Dataset.zip(english, french)
            of_each_style.append(both.map(lambda *languages: tf.concat(languages, 1)))
        return tf.data.Dataset.zip(*of_each_style).map(lambda *styles: tf.stack(styles, 1))

    def _draw(self, pairs: tf.Tensor) -> Batch:
        rows, styles = rows_and_styles(pairs)
        return Batch(ids=rows[:, : self.width], styles=styles, sources=rows[:, self.width :])

    def _pretrain(self, pairs: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        """The classifier learns from real text alone."""
        batch = self._draw(pairs)
        reconstruction, _ = self._likelihood.reconstruction(batch)
        supervised = self._guide.supervised_loss(batch)
        return {"generator/reconstruction": reconstruction, "critic": supervised}, {}

    def _update(self, pairs: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        """L_gen = L_recon + lambda_c L_class."""
        settings = self._settings
        losses, _ = self._pretrain(pairs, rng, clock)
        batch = self._draw(pairs)
        soft = write_softly(
            self.model,
            in_other_style(self.model, batch),
            batch.ids.shape,
            settings.relaxation_temperature,
            feedback_gradient=False,
        )
        style_weight = settings.adversarial_weight * ramp(
            clock, settings.ramp_steps, start=self._pretraining.steps
        )
        style = self._guide.nats(soft.embedded, batch.other_styles)
        losses["generator/style"] = style_weight * style
        return losses, {}
