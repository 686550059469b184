"""Training by likelihood: batches of like lengths, and stopping at the best validation loss."""

import tensorflow as tf

from fm_gan_tf.data import batches
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.monitor import SampleMonitor
from fm_gan_tf.language_modeling.objective import LanguageObjective
from fm_gan_tf.language_modeling.settings import GeneratorSettings
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.log import Log
from fm_gan_tf.training.objective import Player, Tensors
from fm_gan_tf.training.settings import TrainingSettings

_EPOCHS_BETWEEN_VALIDATIONS = 2
_FEWEST_STEPS_BETWEEN_VALIDATIONS = 10
_CLEARLY_WORSE = 1.03  # A loss this many times the best one is overfitting, and not noise.


class LikelihoodObjective(LanguageObjective):
    """A small corpus is overfitted before the first evaluation, so it is validated more often."""

    monitor: SampleMonitor | None = None

    def __init__(self, corpus: Corpus, settings: TrainingSettings, seed: int) -> None:
        super().__init__(corpus, settings, seed)
        steps = _EPOCHS_BETWEEN_VALIDATIONS * len(corpus.train) // settings.batch_size
        steps = max(steps, _FEWEST_STEPS_BETWEEN_VALIDATIONS)
        self.validate_every = steps if 2 * steps <= settings.eval_every else settings.eval_every

    def batches(self, first: int) -> tf.data.Dataset:
        size = self.training.batch_size
        return batches.bucketed(self.text, size, self.seed, first, self.static_shapes)

    def validation_loss(self) -> float:
        return self.averaged.likelihood(self.corpus.validation).per_known_token()

    def evaluate(self, step: int, log: Log) -> dict[str, float]:
        loss = self.validation_loss()
        self.average.keep_if_best(loss, step)
        log.scalars({"validation/nll": loss}, step)
        if self.monitor:
            self.monitor(step, log)
        return {"validation_nll": loss}

    def validate(self, step: int, log: Log) -> dict[str, float]:
        """These come so close together that only a clearly worse loss counts toward --patience.

        With z none does, since that loss rises for a while as the KL term's weight warms up.
        """
        loss = self.validation_loss()
        best = self.average.best_score
        is_overfit = loss > _CLEARLY_WORSE * best and not self.model.latent_size
        if loss < best or is_overfit:
            self.average.keep_if_best(loss, step)
        log.scalars({"validation/nll": loss}, step)
        return {"validation_nll": loss}

    def finished(self) -> bool:
        return self.average.evaluations_since_best >= self.training.patience


class Mle(LikelihoodObjective):
    """The language model that a judge trains. Nobody reads its samples, so it draws none."""

    def __init__(self, corpus: Corpus, settings: GeneratorSettings, seed: int) -> None:
        super().__init__(corpus, settings, seed)
        self.players = {"generator": Player.of(self.average.weights, settings)}
        self.updates = [self.update]

    def update(self, ids: tf.Tensor, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        nats, _ = self.likelihood_terms(ids, rng)
        return {"generator": nats}, {}
