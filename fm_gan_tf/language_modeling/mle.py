"""The maximum-likelihood baseline of Caccia et al. (2018)."""

import tensorflow as tf

from fm_gan_tf.data import batches
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.monitor import SampleMonitor
from fm_gan_tf.language_modeling.objective import LanguageObjective
from fm_gan_tf.language_modeling.settings import MleSettings
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.training.objective import Player, Tensors
from fm_gan_tf.training.summaries import Summaries


class Mle(LanguageObjective):
    def __init__(self, corpus: Corpus, settings: MleSettings, seed: int) -> None:
        super().__init__(corpus, settings, seed)
        self.updates, weights = [self.update], self.average.weights
        player = Player.of(weights, settings, settings.learning_rate, settings.weight_decay)
        self.players = {"generator": player}
        self._monitor = SampleMonitor(corpus, self.averaged, self.shape.own_temperature)

    def batches(self, first: int) -> tf.data.Dataset:
        size = self.settings.batch_size
        return batches.bucketed(self.text, size, self.seed, first, self.static_shapes)

    def update(self, ids: tf.Tensor, rng: Rng) -> tuple[Tensors, Tensors]:
        return {"generator": self.likelihood_terms(ids, rng)[0]}, {}

    def validation_loss(self) -> float:
        return self.averaged.likelihood(self.corpus.validation).per_token()[0]

    def evaluate(self, step: int, summaries: Summaries) -> dict[str, float]:
        loss = self.validation_loss()
        self.average.keep_if_best(loss, step)
        summaries.scalars({"validation/nll": loss}, step)
        self._monitor(step, summaries)
        return {"validation_nll": loss}

    def finished(self) -> bool:
        return self.average.evaluations_since_best >= self.settings.patience
