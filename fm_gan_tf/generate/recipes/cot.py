"""Cooperative training: the generator moves toward a mediator between real text and samples.

It follows Lu et al. (2019).
"""

from typing import Any

import tensorflow as tf

from fm_gan_tf.generate.adversarial import Adversarial
from fm_gan_tf.language_modeling.corpus import Corpus
from fm_gan_tf.nn import reinforce
from fm_gan_tf.nn.likelihood import predicted, surprisal
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.runs.run_folder import RunFolder
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Drawn, Tensors
from fm_gan_tf.training.settings import TrainingSettings
from fm_gan_tf.training.weights import named_weights


class Settings(TrainingSettings):
    # The generator.
    generator: str = "lstm"
    hidden_size: int = 256
    num_layers: int = 1
    tie_weights: bool = True

    # Pretraining, by the recipe mle. It keeps that recipe's batch size, betas and average.
    init_checkpoint: str | None = None
    pretrain_steps: int = 3000
    pretrain_learning_rate: float = 6e-3
    weight_decay: float = 0.15
    dropout: float = 0.4
    recurrent_dropout: float = 0.2
    word_dropout: float = 0.05
    patience: int = 3

    # The mediator.
    mediator_scale: int = 1
    critic_warmup_steps: int = 100
    critic_steps: int = 1
    critic_learning_rate: float | None = 1e-3
    critic_weight_decay: float = 0.1

    # The generator's loss.
    likelihood_weight: float = 0.0

    # Adversarial training.
    train_steps: int = 1200
    batch_size: int = 64
    learning_rate: float = 1e-4
    beta1: float = 0.5
    beta2: float = 0.999
    clip_norm: float = 1.0
    jit_compile: bool | None = None  # None compiles if training is long enough to gain by it.
    average_decay: float = 0.99
    eval_every: int = 200
    select: str = "last"


class Training(Adversarial):
    def __init__(self, corpus: Corpus, settings: Settings, seed: int, start: RunFolder) -> None:
        super().__init__(corpus, settings, seed, start)
        self.mediator = self.like_generator("mediator", settings.mediator_scale)
        self.set_players(critic=named_weights(critic=[self.mediator]))
        self.updates = [
            *[Drawn(self.real_and_fake, self.update_mediator)] * settings.critic_steps,
            Drawn(self.sample_and_mediate, self.update_generator),
        ]

    def update_mediator(self, texts: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        """Maximum likelihood, on an even mix of real text and samples."""
        loss = 0.0
        for name, ids in zip(("real", "fake"), texts, strict=True):
            logits = self.mediator.teacher_forced(ids, None, self.dropout(rng.named(name)))
            nats = tf.reduce_sum(surprisal(logits, ids), -1)
            loss += tf.reduce_mean(nats) / 2
        return {"critic": loss / self.text.lengths.mean()}, {}

    def sample_and_mediate(self, real: tf.Tensor, rng: Rng) -> tuple[tf.Tensor, ...]:
        fake = self.generate(rng, real.shape[0])
        return real, fake, self.mediator.teacher_forced(fake)

    def update_generator(self, drawn: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        real, fake, mediator_logits = drawn
        losses = generator_loss(self.model.teacher_forced(fake), mediator_logits, fake)
        loss = tf.reduce_mean(losses) / self.text.lengths.mean()
        return self.with_likelihood(loss, real, rng), {}


def generator_loss(logits: tf.Tensor, mediator_logits: tf.Tensor, fake: tf.Tensor) -> tf.Tensor:
    """[batch]: the KL divergence of the generator's next word from the mediator's.

    It is summed over a sample's prefixes. It is exact over the words, so it needs no reward.
    """
    return tf.reduce_sum(reinforce.divergence(logits, mediator_logits) * predicted(fake), -1)
