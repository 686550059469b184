"""Adds a critic for each style: FMD (Eq. 10 of Chen et al.) or Shen et al.'s discriminators."""

from typing import Any

import keras
import tensorflow as tf

from fm_gan_tf.data.sentences import PAD
from fm_gan_tf.data.vocabulary import END
from fm_gan_tf.nn import critic_losses
from fm_gan_tf.nn.critic_losses import Losses
from fm_gan_tf.nn.noise import Noise
from fm_gan_tf.nn.products import project
from fm_gan_tf.nn.relaxed_decoding import up_to_end
from fm_gan_tf.nn.text_cnn import TextCnn
from fm_gan_tf.tasks.style_transfer.corpus import STYLES, Corpus
from fm_gan_tf.tasks.style_transfer.method_settings import CaeSettings, FmGanSettings
from fm_gan_tf.tasks.style_transfer.mle import Batch, Mle
from fm_gan_tf.training.checkpoints import named_weights
from fm_gan_tf.training.objective import Player, Staged, Tensors, gather

Trace = tuple[tf.Tensor, tf.Tensor, tf.Tensor]  # states, embedded words and their ids


class CrossAligned(Mle):
    """A subclass says how the features of real and of transferred text are compared."""

    settings: CaeSettings

    def __init__(self, corpus: Corpus, settings: CaeSettings, seed: int) -> None:
        super().__init__(corpus, settings, seed)
        size = self.model.size * (2 if settings.critic_input == "both" else 1)
        self.extractors = [
            TextCnn(size, settings.filters, settings.features, name=f"cnn{s}") for s in STYLES
        ]
        weights = named_weights(critic=[*self.extractors, *self.prepare()])
        rate, decay = settings.critic_learning_rate, settings.critic_weight_decay
        self.players = {**self.players, "critic": Player.of(weights, settings, rate, decay)}
        # The generator's update moves the critic too, since it has computed all that needs.
        critic_alone = Staged(self._traces, self._critic_update)
        self.updates = [*[critic_alone] * (settings.critic_steps - 1), self._joint_update]

    def prepare(self) -> list[keras.Layer]:
        """Makes any layers that `compare` needs, for the critic to train."""
        return []

    def compare(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[Losses, Tensors]:
        """Features are [style, batch, size]."""
        raise NotImplementedError

    def _transfer(self, batch: Batch) -> Trace:
        """Soft-argmax (Eq. 7), each soft word feeding the next step."""
        model, (size, length) = self.model, batch.ids.shape
        table = tf.stop_gradient(model.embedding.value)
        content = model.encode(batch.sources, batch.styles, 1 - batch.styles)

        def advance(carried: Any, _: tf.Tensor) -> Any:
            logits, state = model.advance(carried[1], carried[0], content)
            words = project(tf.nn.softmax(logits / self.settings.relaxation_temperature), table)
            return state, words, tf.argmax(logits, -1, tf.int32)

        starts = tf.fill([size], END)
        start = (model.decoder.start(size), tf.gather(table, starts), starts)
        (states, _), words, ids = tf.scan(advance, tf.range(length), start)
        states, words = (tf.transpose(steps, [1, 0, 2]) for steps in (states, words))
        return states, words, tf.where(up_to_end(tf.transpose(ids)), tf.transpose(ids), PAD)

    def _real(self, batch: Batch, states: tf.Tensor) -> Trace:
        """With no gradient, or the generator could win by changing how real text looks."""
        return tf.stop_gradient(states), tf.stop_gradient(self.model.embed(batch.ids)), batch.ids

    def _features(self, trace: Trace, first_style: int) -> tf.Tensor:
        states, words, ids = trace
        parts = {"states": [states], "words": [words], "both": [states, words]}
        read, present = tf.concat(parts[self.settings.critic_input], -1), ids != PAD
        rows = (slice(style ^ first_style, None, 2) for style in STYLES)
        pairs = zip(self.extractors, rows, strict=True)
        return tf.stack([gather(cnn(read[r], tf.cast(present[r], tf.float32))) for cnn, r in pairs])

    def _judge(self, real: Trace, fake: Trace) -> tuple[Losses, Tensors]:
        return self.compare(self._features(real, 0), self._features(fake, 1))

    def _traces(self, pairs: tf.Tensor, noise: Noise) -> tuple[Trace, Trace]:
        batch = self.draw(pairs, noise)
        states, _ = self.model(batch.ids, self.model.encode(batch.noisy, *[batch.styles] * 2))
        return self._real(batch, states), self._transfer(batch)

    def _critic_update(self, traces: Any, noise: Noise) -> tuple[Tensors, Tensors]:
        return {"critic": self._judge(*traces)[0].critic}, {}

    def _joint_update(self, pairs: tf.Tensor, noise: Noise) -> tuple[Tensors, Tensors]:
        batch = self.draw(pairs, noise)
        fake = self._transfer(batch)
        losses, states = self.likelihood_losses(batch, fake[2], noise)
        judged, logs = self._judge(self._real(batch, states), fake)
        weight = self.settings.adversarial_weight * self.ramp(noise)
        losses |= {"generator/adversarial": weight * judged.generator, "critic": judged.critic}
        return losses, logs


class FmGan(CrossAligned):
    settings: FmGanSettings

    def compare(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[Losses, Tensors]:
        return critic_losses.feature_movers(real, fake, *self.settings.ipot)


class Cae(CrossAligned):
    def prepare(self) -> list[keras.Layer]:
        self._heads = [keras.layers.Dense(1, name=f"head{style}") for style in STYLES]
        for head, extractor in zip(self._heads, self.extractors, strict=True):
            head.build((None, extractor.output_size))
        return self._heads

    def compare(self, real: tf.Tensor, fake: tf.Tensor) -> tuple[Losses, Tensors]:
        logits = (tf.stack([self._heads[s](side[s]) for s in STYLES]) for side in (real, fake))
        return critic_losses.logistic(*logits), {}
