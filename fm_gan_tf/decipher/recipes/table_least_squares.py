"""A table for each phase of the key, trained on windows by CipherGAN's objective.

That is least squares with a pool of past outputs, a gradient penalty and a one-hot cycle loss.
"""

import functools
from typing import Any

import tensorflow as tf

from fm_gan_tf.decipher import least_squares
from fm_gan_tf.decipher.adversarial import Adversarial, Setup, critic_player, scheduled_player
from fm_gan_tf.decipher.networks.table import TableGenerators
from fm_gan_tf.decipher.networks.windows import WindowBatches, WindowCritics
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.settings import constant
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Tensors
from fm_gan_tf.training.settings import TrainingSettings


class Settings(TrainingSettings):
    # The budget, and the evaluations along the way.
    train_steps: int = 2400
    eval_every: int = 200
    eval_steps: int = 100

    # The optimizers.
    batch_size: int = 1024
    learning_rate: float = 0.012
    beta1: float = 0.5
    beta2: float = 0.999
    weight_decay: float = 0.04
    clip_norm: float = 0.0
    lr_scheme: str = "constant"
    warmup_steps: int = 2500
    decay_start: int = 100_000
    critic_learning_rate: float | None = 0.01
    critic_weight_decay: float = 0.15
    critic_steps: int = 1

    # The tables. `hidden_size` is the width of the critics' embedding.
    init: str = "frequency"
    hidden_size: int = 64

    # The windows, and the critics that read them.
    rarity: float = 0.6
    feature_size: int = 64

    # The losses.
    cycle_weight: float = 0.02
    gradient_penalty: float = 0.01
    penalty_norm: str = constant("sentence")
    cycle_norm: str = "l1"
    pool_size: int = 1024


def build(settings: Settings, setup: Setup) -> "CipherGan":
    return CipherGan(settings, setup)


class CipherGan(Adversarial):
    def __init__(self, settings: Settings, setup: Setup) -> None:
        tables = TableGenerators(setup.statistics, settings.init, settings.hidden_size)
        super().__init__(setup, tables)
        self.settings = settings
        self.text = WindowBatches(tables, setup.statistics, settings.rarity)
        critics = WindowCritics(
            tables.symbols, settings.hidden_size, self.text.phases, settings.feature_size
        )
        self.discriminators = least_squares.Discriminators(
            critics, self.text, settings.pool_size, settings.penalty_norm
        )
        self.state = {**tables.state, **self.discriminators.state}
        self.players = {
            "generators": scheduled_player(tables.weights, settings),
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
        losses["critics"] = discriminating + weighted_cycle
        for side, loss in fooling.items():
            logs[f"cycle_gan/generator_loss_{side.letter}"] = loss + weighted_cycle
        logs["cycle_gan/embedding_loss"] = losses["critics"]
        logs["loss/cycle"] = cycle
        return losses, logs
