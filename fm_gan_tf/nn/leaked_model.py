"""A generator that also sees its discriminator's state (Guo et al. 2017)."""

from typing import Any

import tensorflow as tf

from fm_gan_tf.nn.language_model import Dropout, LanguageModel
from fm_gan_tf.nn.products import project


class LeakedModel(LanguageModel):
    """The discriminator's LSTM, `reader`, is part of the model, since sampling needs it.

    The leak starts at zero, so at first it is the model that was pretrained.
    """

    def __init__(self, symbols: int, size: int, depth: int, **kwargs: Any) -> None:
        super().__init__(symbols, size, depth, **kwargs)
        self.leak = self.add_weight((size, size), "zeros", name="leak")
        self.reader = LanguageModel(symbols, size, depth, name="reader")
        self.built = True

    def call(
        self, ids: tf.Tensor, latent: tf.Tensor | None = None, *, dropout: Dropout | None = None
    ) -> tf.Tensor:
        leaked = project(tf.stop_gradient(self.reader(ids)), self.leak.value)
        return super().call(ids, latent, dropout=dropout) + leaked

    def begin(self, batch: Any, latent: tf.Tensor | None = None) -> Any:
        return super().begin(batch, latent), self.reader.begin(batch)

    def step(self, ids: tf.Tensor, memory: Any) -> tuple[tf.Tensor, Any]:
        hidden, own = self.advance(self.embed(ids), memory[0])
        leaked, readers = self.reader.advance(self.reader.embed(ids), memory[1])
        return self.logits(hidden + tf.matmul(leaked, self.leak)), (own, readers)
