"""What the text GANs share: a pretrained start, two players, and the choice of a checkpoint."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from fm_gan_tf.data import batches
from fm_gan_tf.generate.settings import GanSettings
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.language_modeling.mle import LanguageObjective
from fm_gan_tf.language_modeling.settings import GeneratorShape
from fm_gan_tf.metrics.text_scores import quality_and_diversity
from fm_gan_tf.models.language_model import LanguageModel
from fm_gan_tf.nn import sampler
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.log import Log
from fm_gan_tf.training.objective import Player, Tensors, critic_optimizer


def rate_factor(settings: GanSettings, clock: Clock) -> tf.Tensor:
    """0 in the warm-up. If the rate falls, it does so over the second half of training."""
    left = 1 - clock.progress
    factor = tf.minimum(2 * left, 1.0) if settings.rate_falls else 1.0
    return tf.where(clock.is_warming_up(settings.critic_warmup_steps), 0.0, factor)


class Adversarial(LanguageObjective):
    temperature = 1.0  # of the samples that `draw` gives
    real_batches = 1  # how many times as many real sentences as samples an update gets

    def __init__(self, corpus: Corpus, settings: GanSettings, seed: int, start: RunFolder) -> None:
        super().__init__(corpus, settings.training, GeneratorShape.pick(settings.values), seed)
        self.settings, self.own, adam = settings, settings.own, settings.training
        self.batch_size = adam.batch_size
        # The few longest sentences are cut, since every step pays for the full length.
        self.length = int(np.quantile(self.text.lengths, 0.98, method="higher"))
        weights = self.average.weights
        added = [weight for layer in self.model.additions() for weight in layer.weights]
        pretrained = _without(weights, added).items()
        stored = {name.replace("generator/", "kept/", 1): weight for name, weight in pretrained}
        Checkpoint.latest(start).restore(stored)
        critics = {"critic": self.prepare(), **self.more_critics()}
        self.average.restart()
        own = _without(weights, (w for critic in critics.values() for w in critic.values()))

        def rate(clock: Clock) -> tf.Tensor:
            return adam.learning_rate * rate_factor(settings, clock)

        of_critics = critic_optimizer(adam, settings.critic)
        self.players = {
            "generator": Player.of(own, adam.but(weight_decay=0.0), learning_rate=rate),
            **{name: Player.of(critic, of_critics) for name, critic in critics.items() if critic},
        }

    def prepare(self) -> Mapping[str, Any]:
        """Sets `updates`, and returns the weights of the critic that it makes."""
        raise NotImplementedError

    def more_critics(self) -> Mapping[str, Mapping[str, Any]]:
        """The weights of other players, by name, that train as the critic does."""
        return {}

    def like_generator(self, name: str, scale: int = 1) -> LanguageModel:
        """A copy of it, or an untrained model that is `scale` times as wide."""
        config = self.model.get_config() | {"name": name, "size": scale * self.model.size}
        model = type(self.model).from_config(config)
        if scale == 1:
            model.set_weights(self.model.get_weights())
        return model

    def batches(self, first: int) -> tf.data.Dataset:
        size = self.batch_size * self.real_batches
        return batches.uniform(self.text, size, self.length, self.seed, first)

    def generate(self, rng: Rng, batch: int, temperature: float, latent: Any = None) -> tf.Tensor:
        uniform = rng.named("tokens").uniform([batch, self.length])
        memory = self.model.begin(batch, latent)
        return sampler.sample(self.model.step, memory, uniform, sampler.Decoding(temperature))

    def draw(self, real: tf.Tensor, rng: Rng) -> tuple[tf.Tensor, tf.Tensor]:
        return real, self.generate(rng, real.shape[0], self.temperature)

    def generator_losses(self, adversarial: tf.Tensor, real: tf.Tensor, rng: Rng) -> Tensors:
        losses = {"generator/adversarial": adversarial}
        if weight := self.settings.likelihood_weight:
            nats, divergence = self.likelihood_terms(real, rng)
            bound = nats + getattr(self.training.latent, "kl_weight", 0.0) * divergence
            losses["generator/likelihood"] = weight * bound
        return losses

    def evaluate(self, step: int, summaries: Log) -> dict[str, float]:
        scores = self._monitor(step, summaries)
        if not self.model.latent_size:
            nll = self.averaged.likelihood(self.corpus.validation).per_known_token()
            summaries.scalars({"validation/nll": nll}, step)
        if self.settings.select != "last" and step > self.settings.critic_warmup_steps:
            both = self.settings.select == "quality_and_diversity"
            score = quality_and_diversity(scores) if both else scores["bleu_4"]
            self.average.keep_if_best(-score, step)
        return {name: scores[name] for name in ("bleu_4", "self_bleu_4")}


def _without(weights: Mapping[str, Any], others: Iterable[Any]) -> dict[str, Any]:
    excluded = set(map(id, others))
    return {name: weight for name, weight in weights.items() if id(weight) not in excluded}
