"""The losses that teach the rewriter to write a real sentence."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD, Sentences
from fm_gan_tf.models.rewriter import Content, Rewriter
from fm_gan_tf.nn.layers import previous_tokens
from fm_gan_tf.nn.likelihood import cross_entropy
from fm_gan_tf.style_transfer.learning.batches import Batch


class Likelihood:
    def __init__(self, model: Rewriter, texts: Sequence[Sentences], scale: str) -> None:
        """A `scale` of `token` gives the nats of a token. `sentence` gives those of a sentence of
        each style together, as Eq. 9 of Chen et al. does."""
        self._model = model
        if scale == "token":
            self._divisor = float(np.mean([text.lengths.mean() for text in texts]))
        else:
            self._divisor = 1 / len(texts)

    def nats(self, ids: tf.Tensor, content: Content) -> tuple[tf.Tensor, tf.Tensor]:
        """The loss of writing `ids` from `content`, and the decoder's states as it writes them."""
        states, logits = self._model.decode(previous_tokens(ids), content)
        of_tokens = cross_entropy(logits, ids, ids != PAD)
        of_sentences = tf.reduce_sum(of_tokens, -1)
        return tf.reduce_mean(of_sentences) / self._divisor, states

    def reconstruction(self, batch: Batch) -> tuple[tf.Tensor, tf.Tensor]:
        """Eq. 9: the loss of writing each sentence in its own style, and the decoder's states."""
        return self.nats(batch.ids, self._model.encode(batch.sources, batch.styles, batch.styles))

    def back_translation(self, batch: Batch, transfers: tf.Tensor) -> tf.Tensor:
        """The loss of recovering each sentence from its transfer."""
        content = self._model.encode(transfers, batch.other_styles, batch.styles)
        loss, _ = self.nats(batch.ids, content)
        return loss
