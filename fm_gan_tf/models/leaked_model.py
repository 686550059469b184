"""A generator that also sees its discriminator's state (Guo et al. 2017)."""

from typing import Any

import keras
import tensorflow as tf

from fm_gan_tf.models.language_model import Dropout, LstmModel
from fm_gan_tf.nn.layers import Linear

DISCRIMINATOR = "reader"  # Its name in checkpoints.


class LeakedModel(LstmModel):
    """The discriminator's LSTM is part of the model, since sampling needs it.

    The leak starts at zero, so at first it is the model that was pretrained.
    """

    def make_layers(self) -> None:
        super().make_layers()
        self.leak = Linear(self.name, "leak", (self.size, self.size), "zeros")
        self.discriminator = LstmModel(self.symbols, self.size, self.depth, name=DISCRIMINATOR)

    def additions(self) -> list[keras.layers.Layer]:
        return [self.leak, self.discriminator]

    def states(
        self, ids: tf.Tensor, latent: Any = None, dropout: Dropout | None = None
    ) -> tf.Tensor:
        leaked = self.leak(tf.stop_gradient(self.discriminator.states(ids)))
        return super().states(ids, latent, dropout) + leaked

    def begin(self, batch: Any, latent: tf.Tensor | None = None) -> Any:
        return super().begin(batch, latent), self.discriminator.begin(batch)

    def step(self, ids: tf.Tensor, memory: Any) -> tuple[tf.Tensor, Any]:
        own, theirs = memory
        hidden, own = self.advance(self.words.embed(ids), own)
        leaked, theirs = self.discriminator.advance(self.discriminator.words.embed(ids), theirs)
        return self.words.logits(hidden + self.leak(leaked)), (own, theirs)
