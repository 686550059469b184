"""CipherGAN's generator, trained by FMD under a converged IPOT plan.

Each step runs G on a grid of every symbol at a few positions, and deciphers windows of ciphertext
by the resulting tables. G plays against the critic. F learns to undo whatever G does, so it is
ready whenever training ends. The period is never used.

The points that G's loss transports are bags of windows, each pooled into one feature as a
sentence's windows are in the paper. An exact plan gives a point a single partner. Between single
windows that partner is mostly chance, and G's gradient is mostly noise.

The extractor learns from a plan of its own, which by default is smooth and between single windows.
"""

import functools
from typing import Any, Literal

import tensorflow as tf

from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.adversarial import Setup
from fm_gan_tf.decipher.grid_training import OnTheGrid, build_grid, gated_critics
from fm_gan_tf.decipher.networks.base import Critics
from fm_gan_tf.decipher.networks.grid import Grid, Tables
from fm_gan_tf.models.critics import FeatureCritic
from fm_gan_tf.nn.random import Rng
from fm_gan_tf.ot import IPOT
from fm_gan_tf.settings import constant
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.objective import Tensors
from fm_gan_tf.training.settings import TrainingSettings

FREQUENCY_ALONE = 0.05  # The share of training before the critic starts.
FREQUENCY_FALLS_TO = 0.15  # Of its first weight. Much lower, and wrong readings freeze.
PADDING_WEIGHT = 0.001


class Settings(TrainingSettings):
    # The budget, and the evaluations along the way.
    train_steps: int = 2800
    eval_every: int = 400
    eval_steps: int = 16

    # The optimizers.
    batch_size: int = 2048
    learning_rate: float = 1e-3
    beta1: float = 0.9
    beta2: float = 0.999
    weight_decay: float = 0.0
    clip_norm: float = 0.0
    lr_scheme: str = "half_lin"
    warmup_steps: int = 2500
    decay_start: int = 100_000
    critic_learning_rate: float | None = 0.01
    critic_weight_decay: float = 0.15
    critic_steps: int = 1

    # The generators.
    network_length: int = 100
    timing_type: str = "concat"
    hidden_size: int = 256
    embedding_rows: int = 0
    generator_filters: int = 32
    residual_blocks: int = 5
    init_checkpoint: str | None = None
    train_blocks: bool = False

    # The windows, and the critic that reads them.
    window_length: int = 2
    rarity: float = 0.45
    hard_samples: bool = True
    feature_size: int = 64

    # The losses.
    adversarial_weight: float = 1.0
    frequency_weight: float = 0.008
    cycle_weight: float = 0.01

    # G's FMD, by Algorithm 1.
    plan: Literal["exact"] = "exact"
    bag_size: int = 32
    ipot_beta: float = 0.1
    ipot_iterations: int = 50
    ipot_inner_iterations: int = constant(1)  # K.
    debiased: bool = True

    # The extractor's FMD. One iteration gives a smooth plan, far from exact transport.
    critic_bag_size: int = 1
    critic_ipot_beta: float = 0.3
    critic_ipot_iterations: int = 1
    block_size: int = 128


def build(settings: Settings, setup: Setup) -> "FmGan":
    grid = build_grid(setup, settings)
    return FmGan(settings, setup, grid, gated_critics(grid, settings.feature_size))


def largest_divisor(number: int, at_most: int) -> int:
    return max(each for each in range(1, at_most + 1) if number % each == 0)


def pool(features: tf.Tensor, bag_size: int) -> tf.Tensor:
    """A feature for each bag of consecutive windows, in which every window counts alike."""
    if bag_size == 1:
        return features
    directions = tf.math.l2_normalize(features, -1)
    return tf.reduce_mean(tf.reshape(directions, [-1, bag_size, features.shape[-1]]), 1)


class FmGan(OnTheGrid):
    def __init__(self, settings: Settings, setup: Setup, grid: Grid, critics: Critics) -> None:
        super().__init__(settings, setup, grid, critics, critics.weights)
        self.settings = settings
        self.bag_size = largest_divisor(settings.batch_size, settings.bag_size)
        self.critic_bag_size = largest_divisor(settings.batch_size, settings.critic_bag_size)
        extractor = critics.extractors[Side.PLAIN]
        ipot = IPOT(
            settings.ipot_beta,
            settings.ipot_iterations,
            settings.ipot_inner_iterations,
            tolerance=None,
        )
        self.fmd = FeatureCritic(extractor, ipot, settings.block_size, settings.debiased)
        ipot = IPOT(settings.critic_ipot_beta, settings.critic_ipot_iterations, tolerance=None)
        self.critic_fmd = FeatureCritic(extractor, ipot, settings.block_size)
        critic_alone = functools.partial(self.update, generators_move=False)
        self.updates = [critic_alone] * (settings.critic_steps - 1) + [self.update]

    def decipher(self, batch: Any, rng: Rng) -> tuple[Tables, tf.Tensor, tf.Tensor]:
        """G's table for each position, and the features of real and of deciphered windows."""
        tables = self.grid.tables(Side.PLAIN, batch["positions"][0], rng)
        vectors = self.critics.symbol_vectors(Side.PLAIN)
        real, fake = self.grid.windows(tables, vectors, batch, rng, self.settings.hard_samples)
        critic_rng = rng.named("critic/plain")
        real = self.fmd.features(real, **self.critics.arguments(critic_rng.named("real")))
        fake = self.fmd.features(fake, **self.critics.arguments(critic_rng.named("fake")))
        real, fake = self.fmd.whole_batch(real, fake)
        return tables, real, fake

    def update(
        self, batch: Any, rng: Rng, clock: Clock, generators_move: bool = True
    ) -> tuple[Tensors, Tensors]:
        settings = self.settings
        positions = batch["positions"][0]
        since_start = (clock.progress - FREQUENCY_ALONE) / (1 - FREQUENCY_ALONE)
        critic_is_on = tf.cast(since_start >= 0, tf.float32)

        tables, real, fake = self.decipher(batch, rng)

        # G minimises Eq. 3 between bags, less what is left of it between bags of one kind. A bag
        # of n windows is n times as sensitive as one window to a difference between the two texts,
        # so the weight is divided by n.
        game, transport = self.fmd.compare(pool(real, self.bag_size), pool(fake, self.bag_size))
        adversarial = settings.adversarial_weight / self.bag_size * game.generator

        # The extractor maximises its own FMD.
        size = self.critic_bag_size
        critic_game, _ = self.critic_fmd.compare(pool(real, size), pool(fake, size))

        # The frequency term keeps G from settling on a wrong key before the critic can tell.
        frequency = tables.cross_entropy(self.grid.frequency_match(positions))
        fall = FREQUENCY_FALLS_TO ** tf.maximum(since_start, 0.0)

        # The critic can hardly undo a swap of two symbols that keep the same company, such as `?`
        # and `!`. So readings that the counts rule out are charged to the end.
        mismatch = tables.unlikelihood(self.grid.frequency_mismatch(positions))
        of_counts = settings.frequency_weight * (fall * frequency + mismatch)
        deciphering = critic_is_on * adversarial + of_counts

        # F learns to undo G, and both learn to keep padding as padding.
        cycle, way_back = self.grid.cycle_loss(tables, positions, clock.step, rng)
        padding = PADDING_WEIGHT * (tables.padding_loss + way_back.padding_loss)

        evidence = self.grid.evidence(positions)
        total = evidence * (deciphering + settings.cycle_weight * cycle + padding)
        losses = self.for_generators(total) if generators_move else {}
        losses["critics"] = evidence * critic_is_on * critic_game.critic
        logs = {
            "fmd/plain": transport["fmd"],
            "marginal_error/plain": transport["marginal_error"],
            "loss/frequency": frequency,
            "loss/cycle": cycle,
            "cycle_gan/generator_loss_X": deciphering,
            "cycle_gan/discriminator_loss_X": critic_game.critic,
            "cycle_gan/Y_reconstr_err": cycle,
            "cycle_gan/embedding_loss": total,
        }
        return losses, logs | self.rate_log(clock)
