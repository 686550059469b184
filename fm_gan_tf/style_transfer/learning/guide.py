"""A CNN that tells the two styles apart, and so guides a rewriter toward one of them."""

import tensorflow as tf

from fm_gan_tf.models.rewriter import Rewriter
from fm_gan_tf.nn.layers import dense
from fm_gan_tf.nn.relaxations import Embedded, embed_tokens
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.style_transfer.learning.batches import Batch
from fm_gan_tf.training.weights import named_weights


class Guide:
    """It reads the rewriter's own embeddings, so it can judge soft words."""

    def __init__(self, model: Rewriter, filters: int, activation: str) -> None:
        self._model = model
        self._cnn = TextCnn(model.size, filters, activation)
        self._head = dense(self._cnn.output_size, 1, "head")
        self.weights = named_weights(critic=[self._cnn, self._head])

    def odds(self, text: Embedded, styles: tf.Tensor) -> tf.Tensor:
        """The log odds that each sentence has its style in `styles`."""
        of_style_1 = self._head(self._cnn(tuple(text)))[:, 0]
        return of_style_1 * tf.cast(2 * styles - 1, tf.float32)

    def nats(self, text: Embedded, styles: tf.Tensor) -> tf.Tensor:
        return tf.reduce_mean(tf.nn.softplus(-self.odds(text, styles)))

    def supervised_loss(self, batch: Batch) -> tf.Tensor:
        return self.nats(embed_tokens(self._model.words, batch.ids), batch.styles)
