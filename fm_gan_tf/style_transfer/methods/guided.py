"""What the methods share in which a critic or a classifier reads soft transfers."""

from typing import Any

import tensorflow as tf

from fm_gan_tf.models.rewriter import Content
from fm_gan_tf.nn.layers import dense
from fm_gan_tf.nn.lstm import State
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.nn.relaxations import Embedded, SoftSentences, embed_tokens, soft_argmax
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.style_transfer.data.corpus import Corpus
from fm_gan_tf.style_transfer.methods.mle import Batch, Mle
from fm_gan_tf.style_transfer.settings import TransferSettings
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Player, critic_optimizer
from fm_gan_tf.training.weights import named_weights


class Guided(Mle):
    def __init__(self, corpus: Corpus, settings: TransferSettings, seed: int) -> None:
        super().__init__(corpus, settings, seed)
        assert settings.game
        self.game = settings.game

    def add_critic(self, parts: list[Any]) -> None:
        adam = critic_optimizer(self.settings.optimizer, self.game.training)
        self.players = {**self.players, "critic": Player.of(named_weights(critic=parts), adam)}

    def learning_rate(self, clock: Clock) -> Any:
        rate, first = self.settings.optimizer.learning_rate, self.game.pretrain_learning_rate
        return tf.where(clock.step < self.game.pretrain_steps, first, rate) if first else rate

    def weight(self, rng: Rng) -> tf.Tensor:
        return self.game.adversarial_weight * self.ramp(rng, self.game.pretrain_steps)

    def write_softly(self, content: Content, batch: Batch) -> SoftSentences:
        def step(word: tf.Tensor, state: State) -> tuple[tf.Tensor, State]:
            # Through a confident decoder, this gradient grows at every word.
            word = word if self.game.feedback_gradient else tf.stop_gradient(word)
            return self.model.advance(word, state, content)

        start, temperature = self.model.begin(content).state, self.game.cnn.relaxation_temperature
        return soft_argmax(self.model.words, step, start, batch.ids.shape, temperature)


class ByClassifier(Guided):
    """The guide is a CNN that tells the two styles apart."""

    def __init__(self, corpus: Corpus, settings: TransferSettings, seed: int) -> None:
        super().__init__(corpus, settings, seed)
        self._cnn = TextCnn(self.model.size, self.game.cnn.filters, self.game.cnn.features)
        self._head = dense(self._cnn.output_size, 1, "head")
        self.add_critic([self._cnn, self._head])

    def odds(self, text: Embedded, styles: tf.Tensor) -> tf.Tensor:
        """The log odds that each sentence has its style in `styles`."""
        return self._head(self._cnn(tuple(text)))[:, 0] * tf.cast(2 * styles - 1, tf.float32)

    def nats(self, text: Embedded, styles: tf.Tensor) -> tf.Tensor:
        return tf.reduce_mean(tf.nn.softplus(-self.odds(text, styles)))

    def supervised_loss(self, batch: Batch) -> tf.Tensor:
        return self.nats(embed_tokens(self.model.words, batch.ids), batch.styles)
