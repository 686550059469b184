"""What every way to train a generator shares: its model, its text, and its likelihood."""

from typing import Any

import tensorflow as tf

from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.generator import Generator, build_model
from fm_gan_tf.language_modeling.settings import GeneratorSettings, GeneratorShape
from fm_gan_tf.models.encoder import Encoder
from fm_gan_tf.models.language_model import Dropout
from fm_gan_tf.nn.likelihood import surprisal
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.training.averaging import WeightAverage
from fm_gan_tf.training.objective import Objective
from fm_gan_tf.training.settings import TrainingSettings


class LanguageObjective(Objective):
    """`settings` are a recipe's, which has all the fields of `GeneratorSettings`."""

    average: WeightAverage

    def __init__(self, corpus: Corpus, settings: TrainingSettings, seed: int) -> None:
        self.corpus = corpus
        self.seed = seed
        self.shape = GeneratorShape.pick(settings.values)
        self.training = GeneratorSettings.pick(settings.values)
        self.text = corpus.encode(corpus.train)
        self.average = WeightAverage(self._build, self.training.average_decay, self._initialise)
        self.model = self.average.live[0]
        length = corpus.facts["sample_length"]
        self.averaged = Generator(self.average.averaged[0], corpus.vocabulary, length)

    def _build(self) -> list[Any]:
        """The generator, and its encoder if it has z."""
        model = build_model(self.shape, len(self.corpus.vocabulary), self.corpus.ends)
        if model.latent_size:
            return [model, Encoder(model.size, model.latent_size)]
        return [model]

    def _initialise(self, parts: list[Any]) -> None:
        parts[0].words.favour_common_words(self.text.ids)

    def dropout(self, rng: Rng) -> Dropout:
        rates = self.training
        return Dropout(rng, rates.dropout, rates.recurrent_dropout, rates.word_dropout)

    def likelihood_terms(self, ids: tf.Tensor, rng: Rng) -> tuple[tf.Tensor, tf.Tensor]:
        """The surprisal under dropout, and z's KL divergence from its prior, each for a token."""
        latent = None
        divergence = tf.zeros([1])
        if self.model.latent_size:
            encoder = self.average.live[1]
            latent, divergence = encoder.infer(self.model, ids, rng)
        logits = self.model.teacher_forced(ids, latent, self.dropout(rng))
        nats = tf.reduce_sum(surprisal(logits, ids), -1)
        # Dividing by the batch's own length would favour the batches of short sentences.
        length = self.text.lengths.mean()
        return tf.reduce_mean(nats) / length, tf.reduce_mean(divergence) / length
