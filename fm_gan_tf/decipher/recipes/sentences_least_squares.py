"""CipherGAN itself: its networks and its objective, on whole sentences.

That is least squares with a pool of past outputs, a gradient penalty and a one-hot cycle loss
(Gomez et al. 2018). The defaults are those of its `vigenere_brown_vocab_200`.
"""

import functools
from typing import Any

import tensorflow as tf

from fm_gan_tf.decipher import least_squares
from fm_gan_tf.decipher.adversarial import Adversarial, Setup, critic_player, scheduled_player
from fm_gan_tf.decipher.networks.base import Generators
from fm_gan_tf.decipher.networks.sentences import SentenceBatches
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.settings import constant
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Tensors
from fm_gan_tf.training.settings import TrainingSettings


class Settings(TrainingSettings):
    # The budget, and the evaluations along the way.
    train_steps: int = 10_000
    eval_every: int = 200
    eval_steps: int = 100

    # The optimizers.
    batch_size: int = 64
    learning_rate: float = 2e-4
    beta1: float = 0.0
    beta2: float = 0.9
    weight_decay: float = 0.0
    clip_norm: float = 0.0
    lr_scheme: str = "warmup_constant"
    warmup_steps: int = 2500
    decay_start: int = 100_000
    critic_learning_rate: float | None = None
    critic_weight_decay: float = 0.0
    critic_steps: int = 1

    # The generators.
    network_length: int = 100
    timing_type: str = "concat"
    hidden_size: int = 256
    embedding_rows: int = 0
    generator_filters: int = 32
    residual_blocks: int = 5
    init_checkpoint: str | None = None

    # The sentences, and the critics that read them.
    hard_samples: bool = False
    keep_padding: bool = False
    critic_filters: int = 32
    critic_layers: int = 6
    critic_width: int = 15
    dropout: float = 0.5

    # The losses.
    cycle_weight: float = 1.0
    gradient_penalty: float = 10.0
    penalty_norm: str = constant("sentence")
    cycle_norm: str = "l1"
    pool_size: int = 50


def build(settings: Settings, setup: Setup) -> "CipherGan":
    return CipherGan(settings, setup, setup.residual_generators(settings))


class CipherGan(Adversarial):
    def __init__(self, settings: Settings, setup: Setup, generators: Generators) -> None:
        super().__init__(setup, generators)
        self.settings = settings
        self.text = SentenceBatches(
            generators,
            setup.text,
            settings.network_length,
            settings.hard_samples,
            settings.keep_padding,
        )
        critics = setup.sentence_critics(generators, settings)
        self.discriminators = least_squares.Discriminators(
            critics, self.text, settings.pool_size, settings.penalty_norm
        )
        self.state = {**generators.state, **self.discriminators.state}
        self.players = {
            "generators": scheduled_player(generators.weights, settings),
            "critics": critic_player(critics.all_weights, settings),
        }
        critic_alone = functools.partial(self.update, generators_move=False)
        self.updates = [critic_alone] * (settings.critic_steps - 1) + [self.update]

    def batches(self, first: int) -> tf.data.Dataset:
        return self.text.dataset(self.settings.batch_size, self.seed, first)

    def update(
        self, batch: Any, rng: Rng, clock: Clock, generators_move: bool = True
    ) -> tuple[Tensors, Tensors]:
        settings = self.settings
        logs = self.rate_log(clock)
        fooling = {}
        cycle = 0.0
        discriminating = 0.0
        for side, trip in self.text.round_trip(batch, rng).items():
            # A generator aims for the score of real text, and to be undone by the other one.
            scores = self.discriminators.score(side, trip.fake, rng.named(f"fake/{side}"))
            fooling[side] = least_squares.squared_error(scores, least_squares.REAL)
            error = least_squares.cycle_error(self.text.cycle_errors(trip), settings.cycle_norm)
            cycle += error
            logs[f"cycle_gan/{side.letter}_reconstr_err"] = error

            # A discriminator tells real text from its pool of past outputs.
            mistakes, slope = self.discriminators.losses(side, trip, rng.named(f"critic/{side}"))
            penalty = settings.gradient_penalty * slope
            critic_loss = mistakes + penalty
            discriminating += critic_loss
            logs[f"cycle_gan/discriminator_loss_{side.letter}"] = critic_loss
            logs[f"cycle_gan/discriminators/{side.letter}_wass_penalty"] = penalty

        weighted_cycle = settings.cycle_weight * cycle
        losses = {}
        if generators_move:
            losses["generators"] = sum(fooling.values()) + weighted_cycle
        # Of the critics' weights, only an embedding that the generators share feels the cycle.
        losses["critics"] = discriminating + weighted_cycle
        for side, loss in fooling.items():
            logs[f"cycle_gan/generator_loss_{side.letter}"] = loss + weighted_cycle
        logs["cycle_gan/embedding_loss"] = losses["critics"]
        logs["loss/cycle"] = cycle
        return losses, logs
