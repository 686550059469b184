"""Settings of the decipher task's methods and modes."""

from typing import Any

from fm_gan_tf.settings import Settings, constant
from fm_gan_tf.training.settings import (
    CriticSettings,
    IpotSettings,
    LoopSettings,
    OptimizerSettings,
)

_MAX_WHOLE_PLAN = 50_000_000


def needs_blocks(period: int, symbols: int) -> bool:
    """Whether word_fmd's whole plan would be too large, or (past 4,082 symbols) too slow."""
    return max(period, 3) * symbols**2 > _MAX_WHOLE_PLAN


class WordFmdSettings(Settings):
    """Transport between words"""

    transport: IpotSettings = IpotSettings(0.05, 100)
    frequency_weight: float = 0.1
    sweeps: int = constant(8)  # the most passes over the phases


class LikelihoodSettings(Settings):
    """The likeliest key"""

    sweeps: int = constant(30)


class GanSettings(Settings):
    """Adversarial training (the defaults are the table's)"""

    own: Any  # the group that only this method has
    loop: LoopSettings = LoopSettings(train_steps=2400)
    optimizer: OptimizerSettings = OptimizerSettings(1024, 0.012, beta1=0.5, weight_decay=0.04)
    critic: CriticSettings = CriticSettings(0.01, 0.15)
    cycle_weight: float = 0.02
    lr_scheme: str = "constant"
    warmup_steps: int = 2500
    decay_start: int = 100_000
    eval_steps: int = 100


class FmdSettings(Settings):
    """FMD"""

    transport: IpotSettings = IpotSettings(0.3, 1)
    adversarial_weight: float = 1.0
    block_size: int = 128
    debiased: bool = False


class CipherGanSettings(Settings):
    """CipherGAN's objective"""

    gradient_penalty: float = 0.01
    penalty_norm: str = constant("sentence")  # or "batch": half of the batch's squared norm
    cycle_norm: str = "l1"
    pool_size: int = 1024


# The training defaults of --critic=ciphergan.
NETWORK_TRAINING: dict[str, Any] = {
    "train_steps": 10_000,
    "batch_size": 64,
    "learning_rate": 2e-4,
    "critic_learning_rate": None,
    "beta1": 0.0,
    "beta2": 0.9,
    "weight_decay": 0.0,
    "critic_weight_decay": 0.0,
    "cycle_weight": 1.0,
    "lr_scheme": "warmup_constant",
    "gradient_penalty": 10.0,
    "pool_size": 50,
    "ipot_beta": 0.1,
    "ipot_iterations": 50,
}

# Those of --generator=ciphergan on windows.
GRID_TRAINING: dict[str, Any] = {
    "train_steps": 2800,
    "batch_size": 2048,
    "learning_rate": 1e-3,
    "beta1": 0.9,
    "weight_decay": 0.0,
    "cycle_weight": 0.01,
    "lr_scheme": "half_lin",
    "eval_every": 400,
    "eval_steps": 16,
}


class Direction(Settings):
    """--mode=predict"""

    direction: str = "decipher"
