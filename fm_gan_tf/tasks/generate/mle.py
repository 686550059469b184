"""The maximum-likelihood baseline of Caccia et al. (2018)."""

import tensorflow as tf

from fm_gan_tf.data import batches
from fm_gan_tf.nn.noise import Noise
from fm_gan_tf.tasks.generate.corpus import Corpus
from fm_gan_tf.tasks.generate.learner import Learner
from fm_gan_tf.tasks.generate.model_settings import MleSettings
from fm_gan_tf.tasks.generate.monitor import SampleMonitor
from fm_gan_tf.training.objective import Player, Tensors
from fm_gan_tf.training.summaries import Summaries


class Mle(Learner):
    def __init__(self, corpus: Corpus, settings: MleSettings, seed: int) -> None:
        super().__init__(corpus, settings, seed)
        self.updates = [self.update]
        player = Player.of(self.weights, settings, settings.learning_rate, settings.weight_decay)
        self.players = {"generator": player}
        self._monitor = SampleMonitor(corpus, self.averaged, 200, settings.own_temperature)

    def batches(self, first: int) -> tf.data.Dataset:
        size = self.settings.batch_size
        return batches.bucketed(self.text, size, self.seed, first, self.static_shapes)

    def update(self, ids: tf.Tensor, noise: Noise) -> tuple[Tensors, Tensors]:
        return {"generator": self.likelihood_terms(ids, noise)[0]}, {}

    def validation_loss(self) -> float:
        return self.averaged.likelihood(self.corpus.validation).per_token()[0]

    def evaluate(self, step: int, summaries: Summaries) -> dict[str, float]:
        loss = self.validation_loss()
        self.selection.offer(loss, step)
        summaries.scalars({"validation/nll": loss}, step)
        self._monitor(step, summaries)
        return {"validation_nll": loss}

    def finished(self) -> bool:
        return self.selection.misses >= self.settings.patience
