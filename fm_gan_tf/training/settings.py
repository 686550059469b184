"""The settings that every trained recipe has. A recipe's own class restates those that it tunes."""

import re
from typing import Literal

from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings, constant


class RunSettings(Settings):
    """Starting a run"""

    seed: int = 0
    overwrite_output: bool = False


class DeviceSettings(Settings):
    """Devices"""

    distribution_strategy: str = "auto"
    num_gpus: int | None = None
    num_cpu_replicas: int = 1
    tpu: str | None = None


class LoopSettings(Settings):
    """The training loop"""

    train_steps: int = 1000
    train_minutes: float | None = None
    jit_compile: bool = True
    mixed_precision: bool = False
    steps_per_call: int | None = None
    profile_steps: str | None = None
    checkpoint_every: int = 500
    log_every: int = 20
    eval_every: int = 200

    def check(self) -> None:
        if self.profile_steps is not None and not self.profiled:
            raise UserError("--profile_steps must be the first and last step, such as 10,15.")

    @property
    def profiled(self) -> range:
        match = re.fullmatch(r" *([1-9]\d*) *, *(\d+) *", self.profile_steps or "")
        if not match:
            return range(0)
        return range(int(match[1]), int(match[2]) + 1)


class OptimizerSettings(Settings):
    """The optimizer"""

    batch_size: int = 64
    learning_rate: float = 1e-3
    beta1: float = 0.9
    beta2: float = 0.999
    weight_decay: float = 0.0
    clip_norm: float = 0.0


class TrainingSettings(OptimizerSettings, LoopSettings):
    """Training by gradient descent"""


# TEMPORARY: everything below goes once the recipes are flat.
class CriticSettings(Settings):
    """Training a critic"""

    critic_learning_rate: float | None = 1e-3
    critic_weight_decay: float = 0.1
    critic_steps: int = 1


class CnnSettings(Settings):
    """The feature extractor, which reads real and soft-argmax words"""

    filters: int = 64
    relaxation_temperature: float = 0.1
    features: Literal["gated", "relu", "tanh"] = "relu"
    critic: str | None = None


class IpotSettings(Settings):
    """The transport solver"""

    ipot_beta: float = 0.1
    ipot_iterations: int = 50
    ipot_inner_iterations: int = constant(1)  # K in Algorithm 1

    @property
    def arguments(self) -> tuple[float, int, int, None]:
        return self.ipot_beta, self.ipot_iterations, self.ipot_inner_iterations, None
