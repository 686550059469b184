"""What every method of generating shares: the models, their likelihood and their selection."""

import numpy as np
import tensorflow as tf

from fm_gan_tf.nn.language_model import Dropout, LanguageModel, surprisal
from fm_gan_tf.nn.noise import Noise
from fm_gan_tf.tasks.generate.corpus import Corpus
from fm_gan_tf.tasks.generate.encoder import Encoder
from fm_gan_tf.tasks.generate.generator import Generator, build_model
from fm_gan_tf.tasks.generate.model_settings import MleSettings
from fm_gan_tf.training.checkpoints import named_weights
from fm_gan_tf.training.objective import Objective
from fm_gan_tf.training.selection import Selection


class Learner(Objective):
    def __init__(self, corpus: Corpus, settings: MleSettings, seed: int) -> None:
        self.corpus, self.settings, self.seed = corpus, settings, seed
        self.text = corpus.encode(corpus.train)
        parts = {name: self._build() for name in ("generator", "average", "kept")}
        self.model, self.encoder = parts["generator"]
        average, self.averaged_encoder = parts["average"]
        counts = np.log(np.bincount(self.text.ids, minlength=self.model.symbols) + 1.0)
        self.model.bias.assign(counts - np.median(counts))
        self.averaged = Generator(average, corpus.vocabulary, corpus.facts["sample_length"])
        self.weights, averaged, kept = (
            named_weights(**{name: [part for part in both if part is not None]})
            for name, both in parts.items()
        )
        self.selection = Selection(self.weights, averaged, kept, settings.average_decay)
        self.state = self.selection.state

    def _build(self) -> tuple[LanguageModel, Encoder | None]:
        model = build_model(vars(self.settings), len(self.corpus.vocabulary), self.corpus.ends)
        return model, Encoder(model.size, model.latent_size) if model.latent_size else None

    def likelihood_terms(self, ids: tf.Tensor, noise: Noise) -> tuple[tf.Tensor, tf.Tensor]:
        """Surprisal and KL divergence, each for a token of an average sentence."""
        settings, latent, divergence = self.settings, None, tf.zeros([1])
        if self.encoder is not None:
            latent, divergence = self.encoder.infer(self.model, ids, noise)
        dropout = Dropout(
            noise, settings.dropout, settings.recurrent_dropout, settings.word_dropout
        )
        nats = surprisal(self.model.logits(self.model(ids, latent, dropout=dropout)), ids)
        # By the corpus's mean length: the batch's own would favour buckets of short sentences.
        length = self.text.lengths.mean()
        return tf.reduce_mean(tf.reduce_sum(nats, -1)) / length, tf.reduce_mean(divergence) / length

    def after_updates(self, step: tf.Tensor) -> None:
        self.selection.follow(step)

    def before_checkpoint(self) -> None:
        self.selection.settle()
