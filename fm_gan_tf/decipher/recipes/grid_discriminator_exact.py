"""CipherGAN's generator and discriminator, trained on windows by FMD under a converged plan.

It is the recipe `grid_exact` with another critic, and takes its update from there.
"""

from typing import Literal

from fm_gan_tf.decipher.adversarial import Setup
from fm_gan_tf.decipher.grid_training import build_grid, discriminators
from fm_gan_tf.decipher.recipes import grid_exact
from fm_gan_tf.settings import constant
from fm_gan_tf.training.settings import TrainingSettings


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
    critic_filters: int = 32
    critic_layers: int = 6
    critic_width: int = 15
    dropout: float = 0.5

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


def build(settings: Settings, setup: Setup) -> grid_exact.FmGan:
    grid = build_grid(setup, settings)
    shared = grid_exact.Settings.pick(settings.values)
    return grid_exact.FmGan(shared, setup, grid, discriminators(grid, settings))
