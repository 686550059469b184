"""What the text GANs share: a pretrained start, two players, and the choice of a checkpoint."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from fm_gan_tf.data import batches
from fm_gan_tf.nn import sampler
from fm_gan_tf.nn.noise import Noise
from fm_gan_tf.tasks.generate.corpus import Corpus
from fm_gan_tf.tasks.generate.gan_settings import AdversarialSettings
from fm_gan_tf.tasks.generate.learner import Learner
from fm_gan_tf.tasks.generate.monitor import SampleMonitor
from fm_gan_tf.training.checkpoints import Checkpoint
from fm_gan_tf.training.objective import Player, Tensors
from fm_gan_tf.training.run_folder import RunFolder
from fm_gan_tf.training.summaries import Summaries

# About the slope of an MLE model's curve, so that cooling a model alone earns it little.
_PRICE_OF_SELF_BLEU = {"quality": 0.0, "quality_and_diversity": 0.65}
_SAMPLES_SCORED = 1000


class Adversarial(Learner):
    settings: AdversarialSettings

    def __init__(
        self, corpus: Corpus, settings: AdversarialSettings, seed: int, start: RunFolder
    ) -> None:
        super().__init__(corpus, settings, seed)
        # The few longest sentences are cut, since every step pays for the full length.
        self.length = int(np.quantile(self.text.lengths, 0.98, method="higher"))
        self._monitor = SampleMonitor(
            corpus, self.averaged, _SAMPLES_SCORED, settings.own_temperature
        )
        stored = {name.replace("generator/", "kept/", 1): w for name, w in self.weights.items()}
        Checkpoint.latest(start).restore({n: w for n, w in stored.items() if not _is_leak(n)})
        critic = self.prepare()
        self.selection.restart()
        judging = set(map(id, critic.values()))
        own = {name: w for name, w in self.weights.items() if id(w) not in judging}
        self.state = {**self.state, **self.weights}

        def rate(step: tf.Tensor) -> tf.Tensor:
            return tf.where(step < settings.critic_warmup_steps, 0.0, settings.learning_rate)

        self.players = {
            "generator": Player.of(own, settings, rate, 0.0),
            "critic": Player.of(
                critic, settings, settings.critic_learning_rate, settings.critic_weight_decay
            ),
        }

    def prepare(self) -> Mapping[str, Any]:
        """Sets `updates`, and returns the weights of the critic that it makes."""
        raise NotImplementedError

    def batches(self, first: int) -> tf.data.Dataset:
        return batches.uniform(self.text, self.settings.batch_size, self.length, self.seed, first)

    def generate(
        self, noise: Noise, batch: int, temperature: float, latent: Any = None
    ) -> tf.Tensor:
        uniform = noise.named("tokens").uniform([batch, self.length])
        memory = self.model.begin(batch, latent)
        return sampler.sample(self.model.step, memory, uniform, sampler.Decoding(temperature))

    def generator_losses(self, adversarial: tf.Tensor, real: tf.Tensor, noise: Noise) -> Tensors:
        losses = {"generator/adversarial": adversarial}
        if weight := self.settings.likelihood_weight:
            nats, divergence = self.likelihood_terms(real, noise)
            bound = nats + getattr(self.settings, "kl_weight", 0.0) * divergence
            losses["generator/likelihood"] = weight * bound
        return losses

    def evaluate(self, step: int, summaries: Summaries) -> dict[str, float]:
        scores = self._monitor(step, summaries)
        if not self.model.latent_size:
            (nll,) = self.averaged.likelihood(self.corpus.validation).per_token()
            summaries.scalars({"validation/nll": nll}, step)
        if self.settings.select != "last" and step > self.settings.critic_warmup_steps:
            price = _PRICE_OF_SELF_BLEU[self.settings.select]
            self.selection.offer(price * scores["self_bleu_4"] - scores["bleu_4"], step)
        return {name: scores[name] for name in ("bleu_4", "self_bleu_4")}


def _is_leak(name: str) -> bool:
    """Whether a weight is one that only a `LeakedModel` has, and so no pretrained model."""
    return name.endswith("/leak") or "/reader" in name
