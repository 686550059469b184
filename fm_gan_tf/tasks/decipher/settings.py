"""Settings of the decipher task's methods and modes."""

from typing import Any

from fm_gan_tf.settings import Settings, constant, setting
from fm_gan_tf.training.settings import (
    CriticSettings,
    IpotSettings,
    LoopSettings,
    OptimizerSettings,
    adversarial_weight,
    debiased,
)

_MAX_WHOLE_PLAN = 50_000_000


def needs_blocks(period: int, symbols: int) -> bool:
    """Whether word_fmd's whole plan would be too large, or (past 4,082 symbols) too slow."""
    return max(period, 3) * symbols**2 > _MAX_WHOLE_PLAN


class WordFmdSettings(Settings):
    """Transport between words"""

    transport: IpotSettings = IpotSettings(0.05, 100)
    frequency_weight: float = setting(0.1, "Cost of a gap in log frequency.", at_least=0)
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


class FmdSettings(Settings):
    """FMD"""

    transport: IpotSettings = IpotSettings(0.3, 1)
    adversarial_weight: float = adversarial_weight(1.0)
    block_size: int = setting(128, "Most points a side in one transport problem.", at_least=1)
    debiased: bool = debiased(False)


class CipherGanSettings(Settings):
    """CipherGAN's objective"""

    gradient_penalty: float = setting(0.01, "Weight of the gradient penalty.", at_least=0)
    penalty_norm: str = constant("sentence")  # or "batch": half of the batch's squared norm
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


class Direction(Settings):
    """--mode=predict"""

    direction: str = setting(
        "decipher", "Which way to translate.", choices=("decipher", "encipher")
    )


class SolveSettings(Settings):
    """--mode=solve"""

    symbols: str | None = setting(
        None,
        "What was enciphered, if the program guesses wrong.",
        choices=("letters", "alphanumeric", "characters", "tokens"),
    )
    time_limit: float = setting(30.0, "Most seconds to search.", above=0)
    seed: int = setting(0, "Seed of every random choice.", at_least=0, below=2**31)


class SolveFiles(Settings):
    """--mode=solve: the files"""

    input_file: str = setting("-", "The cipher; - is stdin.")
    output_file: str = setting("-", "Where to write the text; - is stdout.")
    plain_file: str | None = setting(None, "Text in the language that the cipher hides.")
    report_file: str | None = setting(None, "Gets JSON: kind, key, confidence and solved.")
