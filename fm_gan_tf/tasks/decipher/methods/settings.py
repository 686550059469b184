"""Settings of the decipher task's methods."""

import dataclasses
from typing import Any

from fm_gan_tf.settings import Settings, setting
from fm_gan_tf.training.settings import (
    CriticSettings,
    IpotSettings,
    LoopSettings,
    adversarial_weight,
)

_MAX_WHOLE_PLAN = 50_000_000


def needs_blocks(period: int, symbols: int) -> bool:
    """Whether word_fmd's whole plan would be too large, or (past 4,082 symbols) too slow."""
    return max(period, 3) * symbols**2 > _MAX_WHOLE_PLAN


@dataclasses.dataclass(frozen=True)
class WordFmdSettings(IpotSettings):
    """--method=word_fmd"""

    ipot_beta: float = 0.05
    ipot_iterations: int = 100
    sweeps: int = setting(8, "Most passes over the phases.", at_least=1)
    frequency_weight: float = setting(0.1, "Cost of a gap in log frequency.", at_least=0)


@dataclasses.dataclass(frozen=True)
class LikelihoodSettings(Settings):
    """--method=mle"""

    sweeps: int = setting(30, "Most passes over the phases.", at_least=1)


@dataclasses.dataclass(frozen=True)
class GanSettings(CriticSettings, LoopSettings):
    train_steps: int = 2400
    batch_size: int = 1024
    learning_rate: float = 0.012
    beta1: float = 0.5
    critic_learning_rate: float | None = setting(
        0.01, "The critics' step size; --learning_rate with CipherGAN's networks.", above=0
    )
    weight_decay: float = setting(0.04, "Weight decay of the generators.", at_least=0)
    critic_weight_decay: float = 0.15
    cycle_weight: float = setting(0.02, "Weight of the cycle loss.", at_least=0)
    lr_scheme: str = setting(
        "constant",
        "Learning-rate schedule, as CipherGAN names it; half_lin falls over the second half.",
        choices=("constant", "warmup_constant", "lin", "delay_lin", "half_lin"),
    )
    warmup_steps: int = setting(2500, "Steps of warmup_constant's rise from 1%.", at_least=1)
    decay_start: int = setting(100_000, "Step at which delay_lin starts to fall.", at_least=0)
    eval_steps: int = setting(
        100,
        "Held-out batches scored during training; on the grid, of 64 lines.",
        at_least=1,
        may_change=True,
    )


@dataclasses.dataclass(frozen=True)
class FmGanSettings(IpotSettings, GanSettings):
    """--method=fm_gan (defaults are those for the table)"""

    ipot_beta: float = 0.3
    ipot_iterations: int = 1
    adversarial_weight: float = adversarial_weight(1.0)
    block_size: int = setting(128, "Most points a side in one transport problem.", at_least=1)
    debiased: bool = setting(False, "Subtract half of each batch's FMD from itself.")


@dataclasses.dataclass(frozen=True)
class CipherGanSettings(GanSettings):
    """--method=ciphergan (defaults are those for the table)"""

    gradient_penalty: float = setting(0.01, "Weight of the gradient penalty.", at_least=0)
    penalty_norm: str = setting(
        "sentence",
        "Penalise each sentence's gradient norm, or half the batch's squared norm.",
        choices=("sentence", "batch"),
    )
    cycle_norm: str = setting("l1", "Distance in the cycle loss.", choices=("l1", "l2"))
    pool_size: int = setting(1024, "Past outputs that the discriminators see.", at_least=1)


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
