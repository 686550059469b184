"""A CNN that tells two styles apart (Kim 2014)."""

from typing import Any

import keras
import tensorflow as tf

from fm_gan_tf.nn.layers import Linear, Serializable, present
from fm_gan_tf.nn.text_cnn import TextCnn


class Classifier(Serializable, keras.Model):
    def __init__(
        self, symbols: int, size: int, filters: int, name: str = "classifier", **kwargs: Any
    ) -> None:
        super().__init__(name=name, **kwargs)
        self.symbols = symbols
        self.size = size
        self.filters = filters
        self.cnn = TextCnn(size, filters, "relu", name="cnn")
        normal = keras.initializers.RandomNormal(stddev=0.1)
        self.embedding = Linear(name, "embedding", (symbols, size), normal)
        self.readout = Linear(name, "kernel", (self.cnn.output_size,), normal)
        self.bias = Linear(name, "bias", (), "zeros")
        self.built = True

    def call(self, ids: tf.Tensor, dropout_mask: tf.Tensor | None = None) -> tf.Tensor:
        """ids [batch, time] to the logit of style 1, [batch]."""
        features = self.cnn((self.embedding.rows(ids), present(ids)))
        if dropout_mask is not None:
            features *= dropout_mask
        return tf.reduce_sum(features * self.readout.kernel, -1) + self.bias.kernel
