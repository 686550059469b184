"""Writes a batch in the other style, during training."""

import tensorflow as tf

from fm_gan_tf.models.rewriter import Content, Rewriter
from fm_gan_tf.nn import sampler
from fm_gan_tf.nn.lstm import State
from fm_gan_tf.nn.relaxations import SoftSentences, soft_argmax
from fm_gan_tf.style_transfer.learning.batches import Batch


def in_other_style(model: Rewriter, batch: Batch) -> Content:
    return model.encode(batch.sources, batch.styles, batch.other_styles)


def greedy_transfers(model: Rewriter, batch: Batch) -> tf.Tensor:
    memory = model.begin(in_other_style(model, batch))
    unused_noise = tf.zeros(batch.ids.shape)
    return sampler.sample(model.step, memory, unused_noise, sampler.Decoding(0.0))


def write_softly(
    model: Rewriter,
    content: Content,
    shape: tf.TensorShape,
    temperature: float,
    feedback_gradient: bool,
) -> SoftSentences:
    """Soft-argmax words, which have a gradient.

    With `feedback_gradient`, it also passes back through each word that the decoder reads. Through
    a confident decoder, that gradient grows at every word.
    """

    def step(word: tf.Tensor, state: State) -> tuple[tf.Tensor, State]:
        if not feedback_gradient:
            word = tf.stop_gradient(word)
        return model.advance(word, state, content)

    return soft_argmax(model.words, step, model.begin(content).state, shape, temperature)
