"""What the text GANs share: a pretrained start, their players, and the choice of a checkpoint."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from fm_gan_tf.data import batches
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.monitor import SampleMonitor
from fm_gan_tf.language_modeling.objective import LanguageObjective
from fm_gan_tf.metrics.text_scores import quality_and_diversity
from fm_gan_tf.models.language_model import LanguageModel
from fm_gan_tf.nn import sampler
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.settings import Settings, constant
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.log import Log
from fm_gan_tf.training.objective import Player, Tensors
from fm_gan_tf.training.settings import TrainingSettings

Weights = Mapping[str, Any]
_WHOLE_SENTENCES = 0.98  # The rest are cut short, since every step pays for the full length.


class GanSettings(Settings):
    """Picked from a recipe's settings. A recipe that lacks one of them does without that part."""

    critic_learning_rate: float | None = None
    critic_weight_decay: float = 0.0
    critic_warmup_steps: int = 0
    likelihood_weight: float = 0.0
    kl_weight: float = 0.0
    rate_falls: bool = constant(False)
    select: str = "last"


def rate_factor(settings: Settings, clock: Clock) -> tf.Tensor:
    """The generator's share of --learning_rate. It is 0 while the critic warms up.

    If the rate falls, it does so over the second half of training, in a straight line to 0.
    """
    gan = GanSettings.pick(settings.values)
    factor = 1.0
    if gan.rate_falls:
        factor = tf.minimum(2 * (1 - clock.progress), 1.0)
    return tf.where(clock.is_warming_up(gan.critic_warmup_steps), 0.0, factor)


class Adversarial(LanguageObjective):
    """A generator with the weights of the run `start`. A recipe adds a critic and its updates."""

    real_batches = 1  # An update gets this many times as many real sentences as it draws samples.

    def __init__(
        self, corpus: Corpus, settings: TrainingSettings, seed: int, start: RunFolder
    ) -> None:
        super().__init__(corpus, settings, seed)
        self._recipe = settings
        self._gan = GanSettings.pick(settings.values)
        self.temperature = self.shape.own_temperature
        self.length = int(np.quantile(self.text.lengths, _WHOLE_SENTENCES, method="higher"))
        self._monitor = SampleMonitor(corpus, self.averaged, self.temperature)
        self._restore(start)
        self._bias_at_start = self.model.words.bias.numpy()

    def _restore(self, start: RunFolder) -> None:
        added = [weight for layer in self.model.additions() for weight in layer.weights]
        stored = {}
        for name, weight in _without(self.average.weights, added).items():
            stored[name.replace("generator/", "kept/", 1)] = weight
        Checkpoint.latest(start).restore(stored)

    def set_players(self, **critics: Weights) -> None:
        """The generator, and a player for each of `critics`, which may be parts of its model."""
        settings = self._recipe
        self.average.restart()  # Making a critic may have changed such a part.

        def rate(clock: Clock) -> tf.Tensor:
            return settings.learning_rate * rate_factor(settings, clock)

        of_critics = [weight for weights in critics.values() for weight in weights.values()]
        of_generator = _without(self.average.weights, of_critics)
        players = {
            "generator": Player.of(of_generator, settings, learning_rate=rate, weight_decay=0.0)
        }
        for name, weights in critics.items():
            if weights:  # A user's critic may have none.
                players[name] = Player.of(
                    weights,
                    settings,
                    learning_rate=self._gan.critic_learning_rate or settings.learning_rate,
                    weight_decay=self._gan.critic_weight_decay,
                )
        self.players = players

    def like_generator(self, name: str, scale: int = 1) -> LanguageModel:
        """A copy of it, or an untrained model that is `scale` times as wide."""
        config = self.model.get_config() | {"name": name, "size": scale * self.model.size}
        model = type(self.model).from_config(config)
        if scale == 1:
            model.set_weights(self.model.get_weights())
        return model

    def batches(self, first: int) -> tf.data.Dataset:
        size = self._recipe.batch_size * self.real_batches
        return batches.uniform(self.text, size, self.length, self.seed, first)

    def generate(self, rng: Rng, batch: int, latent: tf.Tensor | None = None) -> tf.Tensor:
        """Samples [batch, length], at the temperature that the generator is trained for."""
        uniform = rng.named("tokens").uniform([batch, self.length])
        memory = self.model.begin(batch, latent)
        return sampler.sample(self.model.step, memory, uniform, sampler.Decoding(self.temperature))

    def real_and_fake(self, real: tf.Tensor, rng: Rng) -> tuple[tf.Tensor, tf.Tensor]:
        return real, self.generate(rng, real.shape[0])

    def with_likelihood(self, adversarial: tf.Tensor, real: tf.Tensor, rng: Rng) -> Tensors:
        """The generator's loss in terms: `adversarial`, and --likelihood_weight of MLE's."""
        losses = {"generator/adversarial": adversarial}
        if self._gan.likelihood_weight:
            nats, divergence = self.likelihood_terms(real, rng)
            bound = nats + self._gan.kl_weight * divergence
            losses["generator/likelihood"] = self._gan.likelihood_weight * bound
        return losses

    def evaluate(self, step: int, log: Log) -> dict[str, float]:
        scores = self._monitor(step, log)
        if not self.model.latent_size:
            nll = self.averaged.likelihood(self.corpus.validation).per_known_token()
            log.scalars({"validation/nll": nll}, step)
        if self._gan.select == "quality" and self._has_left_the_start():
            self.average.keep_if_best(-scores["bleu_4"], step)
        if self._gan.select == "quality_and_diversity" and self._has_left_the_start():
            self.average.keep_if_best(-quality_and_diversity(scores), step)
        return {name: scores[name] for name in ("bleu_4", "self_bleu_4")}

    def _has_left_the_start(self) -> bool:
        """False during the critic's warm-up, whichever budget set its length."""
        return not np.array_equal(self.model.words.bias.numpy(), self._bias_at_start)


def _without(weights: Weights, others: Iterable[Any]) -> dict[str, Any]:
    excluded = {id(weight) for weight in others}
    return {name: weight for name, weight in weights.items() if id(weight) not in excluded}
