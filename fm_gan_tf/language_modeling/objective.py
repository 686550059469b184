"""What every method of generating shares: the model, its average and its likelihood."""

from typing import Any

import tensorflow as tf

from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.generator import Generator, build_model
from fm_gan_tf.language_modeling.settings import GeneratorShape, MleSettings
from fm_gan_tf.models.encoder import Encoder
from fm_gan_tf.models.language_model import Dropout
from fm_gan_tf.nn.likelihood import surprisal
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.training.averaging import WeightAverage
from fm_gan_tf.training.objective import Objective


class LanguageObjective(Objective):
    average: WeightAverage

    def __init__(self, corpus: Corpus, settings: MleSettings, seed: int) -> None:
        self.corpus, self.settings, self.seed = corpus, settings, seed
        self.text = corpus.encode(corpus.train)
        self.shape = GeneratorShape.pick(vars(settings))
        self.average = WeightAverage(
            self._build,
            settings.average_decay,
            lambda parts: parts[0].words.favour_common_words(self.text.ids),
        )
        self.model = self.average.live[0]
        length = corpus.facts["sample_length"]
        self.averaged = Generator(self.average.averaged[0], corpus.vocabulary, length)

    def _build(self) -> list[Any]:
        """The generator, and its encoder if it has z."""
        model = build_model(self.shape, len(self.corpus.vocabulary), self.corpus.ends)
        return [model, Encoder(model.size, model.latent_size)] if model.latent_size else [model]

    def dropout(self, rng: Rng) -> Dropout:
        settings = self.settings
        return Dropout(rng, settings.dropout, settings.recurrent_dropout, settings.word_dropout)

    def likelihood_terms(self, ids: tf.Tensor, rng: Rng) -> tuple[tf.Tensor, tf.Tensor]:
        """Surprisal and KL divergence, each for a token of an average sentence."""
        latent, divergence = None, tf.zeros([1])
        if self.model.latent_size:
            latent, divergence = self.average.live[1].infer(self.model, ids, rng)
        nats = surprisal(self.model.teacher_forced(ids, latent, self.dropout(rng)), ids)
        # By the corpus's mean length: the batch's own would favour buckets of short sentences.
        length = self.text.lengths.mean()
        return tf.reduce_mean(tf.reduce_sum(nats, -1)) / length, tf.reduce_mean(divergence) / length
