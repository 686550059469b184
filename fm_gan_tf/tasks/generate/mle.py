"""The maximum-likelihood baseline of Caccia et al. (2018)."""

import numpy as np
import tensorflow as tf

from fm_gan_tf.data import batches
from fm_gan_tf.nn.language_model import Dropout, surprisal
from fm_gan_tf.nn.noise import Noise
from fm_gan_tf.tasks.generate.corpus import Corpus
from fm_gan_tf.tasks.generate.evaluation_settings import Sampling
from fm_gan_tf.tasks.generate.generator import Generator, build_model
from fm_gan_tf.tasks.generate.settings import MleSettings
from fm_gan_tf.training.checkpoints import named_weights
from fm_gan_tf.training.objective import Objective, Player, Tensors
from fm_gan_tf.training.selection import Selection
from fm_gan_tf.training.summaries import Summaries


class Mle(Objective):
    def __init__(self, corpus: Corpus, settings: MleSettings, seed: int) -> None:
        self._corpus, self._settings, self._seed = corpus, settings, seed
        self._text, symbols = corpus.encode(corpus.train), len(corpus.vocabulary)
        self.model, average, kept = (build_model(settings, symbols, corpus.ends) for _ in range(3))
        counts = np.log(np.bincount(self._text.ids, minlength=symbols) + 1.0)
        self.model.bias.assign(counts - np.median(counts))
        self._averaged = Generator(average, corpus.vocabulary, corpus.facts["sample_length"])
        weights = named_weights(generator=[self.model])
        self._selection = Selection(
            weights,
            named_weights(average=[average]),
            named_weights(kept=[kept]),
            settings.average_decay,
            settings.patience,
        )
        self.state, self.updates = self._selection.state, [self._update]
        self.players = {
            "generator": Player(
                weights,
                lambda _: settings.learning_rate,
                settings.beta1,
                settings.beta2,
                settings.weight_decay,
                settings.clip_norm,
            )
        }

    def batches(self, first: int) -> tf.data.Dataset:
        return batches.bucketed(self._text, self._settings.batch_size, self._seed, first)

    def _update(self, ids: tf.Tensor, noise: Noise) -> tuple[Tensors, Tensors]:
        settings = self._settings
        dropout = Dropout(
            noise, settings.dropout, settings.recurrent_dropout, settings.word_dropout
        )
        nats = surprisal(self.model.logits(self.model(ids, dropout=dropout)), ids)
        # By the corpus's mean length: the batch's own would favour buckets of short sentences.
        loss = tf.reduce_mean(tf.reduce_sum(nats, -1)) / self._text.lengths.mean()
        return {"generator": loss}, {}

    def after_updates(self, step: tf.Tensor) -> None:
        self._selection.follow(step)

    def evaluate(self, step: int, summaries: Summaries) -> dict[str, float]:
        (nll,) = self._averaged.likelihood(self._corpus.validation).per_token()
        self._selection.offer(nll, step)
        summaries.scalars({"validation/nll": nll}, step)
        summaries.text("samples", map(" ".join, self._averaged.sample(Sampling(10))), step)
        return {"validation_nll": nll}

    def before_checkpoint(self) -> None:
        self._selection.settle()

    def finished(self) -> bool:
        return self._selection.exhausted()
