"""A table for each phase of the key, trained on windows by FMD with a smooth plan.

The update is Algorithm 2 of Chen et al. (2018): G and F each play against a critic of their own.
"""

from typing import Any

import tensorflow as tf

from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.adversarial import Adversarial, Setup, critic_player, scheduled_player
from fm_gan_tf.decipher.networks.table import TableGenerators
from fm_gan_tf.decipher.networks.windows import WindowBatches, WindowCritics, Windows
from fm_gan_tf.models.critics import FeatureCritic
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.ot import IPOT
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
    adversarial_weight: float = 1.0
    cycle_weight: float = 0.02

    # FMD. One iteration gives a smooth plan, far from exact transport.
    ipot_beta: float = 0.3
    ipot_iterations: int = 1
    ipot_inner_iterations: int = constant(1)  # K in Algorithm 1.
    block_size: int = 128
    debiased: bool = False


def build(settings: Settings, setup: Setup) -> "FmGan":
    return FmGan(settings, setup)


class FmGan(Adversarial):
    def __init__(self, settings: Settings, setup: Setup) -> None:
        tables = TableGenerators(setup.statistics, settings.init, settings.hidden_size)
        super().__init__(setup, tables)
        self.settings = settings
        self.text = WindowBatches(tables, setup.statistics, settings.rarity)
        critics = WindowCritics(
            tables.symbols, settings.hidden_size, self.text.phases, settings.feature_size
        )
        self.critics = critics
        ipot = IPOT(
            settings.ipot_beta,
            settings.ipot_iterations,
            settings.ipot_inner_iterations,
            tolerance=None,
        )
        self.fmd = {
            side: FeatureCritic(extractor, ipot, settings.block_size, settings.debiased)
            for side, extractor in critics.extractors.items()
        }
        self.state = {**critics.head_weights, **tables.state}
        self.players = {
            "generators": scheduled_player(tables.weights, settings),
            "critics": critic_player(critics.weights, settings),
        }
        self.updates = [self.update_critics] * settings.critic_steps + [self.update_generators]

    def batches(self, first: int) -> tf.data.Dataset:
        return self.text.dataset(self.settings.batch_size, self.seed, first)

    def update_critics(self, batch: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        """They maximise Eq. 12 alone, as Eq. 11 would grow without bound with their scale."""
        logs = {}
        total = 0.0
        for side, trip in self.text.round_trip(batch, rng).items():
            held_still = self.text.recall(self.text.snapshot(trip.fake))
            real = self.features(side, trip.real)
            fake = self.features(side, held_still)
            game, _ = self.fmd[side].compare(*self.fmd[side].whole_batch(real, fake))
            total += game.critic
            logs[f"cycle_gan/discriminator_loss_{side.letter}"] = game.critic
        logs["cycle_gan/embedding_loss"] = total
        return {"critics": total}, logs

    def update_generators(self, batch: Any, rng: Rng, clock: Clock) -> tuple[Tensors, Tensors]:
        logs = self.rate_log(clock)
        distances = {}
        cycle = 0.0
        for side, trip in self.text.round_trip(batch, rng).items():
            real = self.features(side, trip.real)
            cycled = self.features(side, trip.cycled)
            fake = self.features(side, trip.fake)
            game, transport = self.fmd[side].compare(*self.fmd[side].whole_batch(real, fake))
            distances[side] = game.generator  # Eq. 12.
            error = tf.reduce_mean(tf.abs(cycled - real))  # Eq. 11, averaged over the features.
            cycle += error
            logs[f"fmd/{side}"] = transport["fmd"]
            logs[f"marginal_error/{side}"] = transport["marginal_error"]
            logs[f"cycle_gan/{side.letter}_reconstr_err"] = error

        weight = self.settings.adversarial_weight
        weighted_cycle = self.settings.cycle_weight * cycle
        for side, distance in distances.items():
            logs[f"cycle_gan/generator_loss_{side.letter}"] = weight * distance + weighted_cycle
        logs["loss/cycle"] = cycle
        return {"generators": weight * sum(distances.values()) + weighted_cycle}, logs

    def features(self, side: Side, text: Windows) -> tf.Tensor:
        return self.fmd[side].features(self.critics.embed(side, text))
