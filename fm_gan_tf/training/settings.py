"""The settings that every trained recipe has. A recipe's own class restates those that it tunes."""

import re

from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings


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
    jit_compile: bool | None = True  # A recipe that gives None decides before its stage begins.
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
