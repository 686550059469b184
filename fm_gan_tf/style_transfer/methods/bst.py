"""Prabhumoye et al. (2018): translate into French, and back into the style that is wanted."""

import numpy as np
import tensorflow as tf

from fm_gan_tf.data import batches
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.style_transfer.data import pivot
from fm_gan_tf.style_transfer.data.corpus import STYLES, Corpus
from fm_gan_tf.style_transfer.methods.guided import ByClassifier
from fm_gan_tf.style_transfer.methods.mle import Batch
from fm_gan_tf.style_transfer.settings import TransferSettings
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Tensors

SENTENCES_OF_A_STYLE = 6000  # translating them takes about as long as training does


class Bst(ByClassifier):
    def __init__(self, corpus: Corpus, settings: TransferSettings, seed: int) -> None:
        super().__init__(corpus, settings, seed)
        self._pairs = []
        for rows in corpus.train:
            chosen = np.random.default_rng(seed).permutation(len(rows))[:SENTENCES_OF_A_STYLE]
            english = [rows[line][: corpus.length] for line in chosen]
            self._pairs.append((corpus.encode(english), pivot.encode(english)))
        self.updates = [self._pretrain if self.game.pretrain_steps else self._guided]
        if self.game.pretrain_steps:
            self.later_phases = {self.game.pretrain_steps: [self._guided]}

    def batches(self, first: int) -> tf.data.Dataset:
        """[batch, 2, time]: a sentence and then its French. One seed draws the same lines."""
        size, widths = self.settings.optimizer.batch_size, (self.width, pivot.width(self.width))
        each = (
            batches.uniform(text, size, width, 2 * self.seed + style, first)
            for style in STYLES
            for text, width in zip(self._pairs[style], widths, strict=True)
        )
        return tf.data.Dataset.zip(*each).map(
            lambda *parts: tf.stack([tf.concat(parts[:2], 1), tf.concat(parts[2:], 1)], 1)
        )

    def draw(self, pairs: tf.Tensor, rng: Rng) -> Batch:
        rows = tf.reshape(pairs, [-1, pairs.shape[-1]])
        french = rows[:, self.width :]
        return Batch(rows[:, : self.width], tf.tile(STYLES, pairs.shape[:1]), french, french)

    def _pretrain(self, pairs: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        batch = self.draw(pairs, rng)
        losses, _ = self.likelihood_losses(batch, None, rng)
        return losses | {"critic": self.supervised_loss(batch)}, {}

    def _guided(self, pairs: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        """L_gen = L_recon + lambda_c L_class. The classifier learns from real text alone."""
        (losses, _), batch = self._pretrain(pairs, rng), self.draw(pairs, rng)
        styles = 1 - batch.styles
        soft = self.write_softly(self.model.encode(batch.sources, batch.styles, styles), batch)
        return losses | {"generator/style": self.weight(rng) * self.nats(soft.embedded, styles)}, {}
