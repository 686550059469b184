"""CipherGAN's generator, trained on windows by FMD with a smooth plan.

Each step runs G on a grid of every symbol at a few positions, and deciphers windows of ciphertext
by the resulting tables. G plays against the critic. F learns to undo whatever G does, so it is
ready whenever training ends. The period is never used.
"""

import functools
from typing import Any, Literal

import tensorflow as tf

from fm_gan_tf.data.unpaired import Side
from fm_gan_tf.decipher.adversarial import Setup
from fm_gan_tf.decipher.grid_training import OnTheGrid, build_grid, gated_critics
from fm_gan_tf.decipher.networks.base import Critics
from fm_gan_tf.decipher.networks.grid import Grid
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

    # FMD. One iteration gives a smooth plan, far from exact transport.
    plan: Literal["smooth"] = "smooth"
    ipot_beta: float = 0.3
    ipot_iterations: int = 1
    ipot_inner_iterations: int = constant(1)  # K in Algorithm 1.
    block_size: int = 128
    debiased: bool = False


def build(settings: Settings, setup: Setup) -> "FmGan":
    grid = build_grid(setup, settings)
    return FmGan(settings, setup, grid, gated_critics(grid, settings.feature_size))


class FmGan(OnTheGrid):
    def __init__(self, settings: Settings, setup: Setup, grid: Grid, critics: Critics) -> None:
        super().__init__(settings, setup, grid, critics, critics.weights)
        self.settings = settings
        ipot = IPOT(
            settings.ipot_beta,
            settings.ipot_iterations,
            settings.ipot_inner_iterations,
            tolerance=None,
        )
        extractor = critics.extractors[Side.PLAIN]
        self.fmd = FeatureCritic(extractor, ipot, settings.block_size, settings.debiased)
        critic_alone = functools.partial(self.update, generators_move=False)
        self.updates = [critic_alone] * (settings.critic_steps - 1) + [self.update]

    def update(
        self, batch: Any, rng: Rng, clock: Clock, generators_move: bool = True
    ) -> tuple[Tensors, Tensors]:
        settings = self.settings
        positions = batch["positions"][0]
        since_start = (clock.progress - FREQUENCY_ALONE) / (1 - FREQUENCY_ALONE)
        critic_is_on = tf.cast(since_start >= 0, tf.float32)

        # G gives a substitution table for each position, and these decipher windows.
        tables = self.grid.tables(Side.PLAIN, positions, rng)
        vectors = self.critics.symbol_vectors(Side.PLAIN)
        real, fake = self.grid.windows(tables, vectors, batch, rng, settings.hard_samples)

        # Eq. 12: G minimises FMD between real and deciphered windows, and the critic maximises it.
        critic_rng = rng.named("critic/plain")
        real = self.fmd.features(real, **self.critics.arguments(critic_rng.named("real")))
        fake = self.fmd.features(fake, **self.critics.arguments(critic_rng.named("fake")))
        game, transport = self.fmd.compare(*self.fmd.whole_batch(real, fake))
        adversarial = settings.adversarial_weight * game.generator

        # The frequency term keeps G from settling on a wrong key before the critic can tell.
        frequency = tables.cross_entropy(self.grid.frequency_match(positions))
        fall = FREQUENCY_FALLS_TO ** tf.maximum(since_start, 0.0)
        deciphering = critic_is_on * adversarial + settings.frequency_weight * fall * frequency

        # F learns to undo G, and both learn to keep padding as padding.
        cycle, way_back = self.grid.cycle_loss(tables, positions, clock.step, rng)
        padding = PADDING_WEIGHT * (tables.padding_loss + way_back.padding_loss)

        evidence = self.grid.evidence(positions)
        total = evidence * (deciphering + settings.cycle_weight * cycle + padding)
        losses = self.for_generators(total) if generators_move else {}
        losses["critics"] = evidence * critic_is_on * game.critic
        logs = {
            "fmd/plain": transport["fmd"],
            "marginal_error/plain": transport["marginal_error"],
            "loss/frequency": frequency,
            "loss/cycle": cycle,
            "cycle_gan/generator_loss_X": deciphering,
            "cycle_gan/discriminator_loss_X": game.critic,
            "cycle_gan/Y_reconstr_err": cycle,
            "cycle_gan/embedding_loss": total,
        }
        return losses, logs | self.rate_log(clock)
