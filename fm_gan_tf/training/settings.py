"""Settings that every trained method has."""

import dataclasses
import re
from typing import Any

from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings, setting


@dataclasses.dataclass(frozen=True)
class RunSettings(Settings):
    """Starting a run"""

    seed: int = setting(0, "Seed of every random choice.", at_least=0, below=2**31)
    overwrite_output: bool = setting(
        False, "Start again, replacing the run that is in --output_dir.", may_change=True
    )


@dataclasses.dataclass(frozen=True)
class DeviceSettings(Settings):
    """Devices"""

    distribution_strategy: str = setting(
        "auto",
        "How to spread training; auto goes by --tpu, TF_CONFIG and the number of devices.",
        choices=("auto", "one_device", "mirrored", "multi_worker", "tpu"),
        may_change=True,
    )
    num_gpus: int | None = setting(
        None, "GPUs to use; all of them by default.", at_least=0, may_change=True
    )
    num_cpu_replicas: int = setting(
        1, "Train on this many logical CPU devices.", at_least=1, at_most=64, may_change=True
    )
    tpu: str | None = setting(None, "The TPU's name; local on a TPU VM.", may_change=True)


@dataclasses.dataclass(frozen=True)
class LoopSettings(Settings):
    """Training"""

    train_steps: int = setting(1000, "Step at which training ends.", at_least=0, may_change=True)
    train_minutes: float | None = setting(
        None, "End training after this long, not counting compiling.", above=0, may_change=True
    )
    batch_size: int = setting(64, "Examples in a step, over all replicas.", at_least=1)
    learning_rate: float = setting(1e-3, "Adam's step size.", above=0)
    beta1: float = setting(0.9, "Adam's decay of the mean gradient.", at_least=0, below=1)
    beta2: float = setting(0.999, "Adam's decay of the squared gradient.", at_least=0, below=1)
    jit_compile: bool = setting(
        True, "Compile the step with XLA: slower to start, faster to run.", may_change=True
    )
    mixed_precision: bool = setting(
        False, "Multiply in bfloat16. Weights and transport stay float32.", may_change=True
    )
    steps_per_call: int | None = setting(
        None, "Most steps in a call from the host; 1, or 50 on a TPU.", at_least=1, may_change=True
    )
    profile_steps: str | None = setting(
        None, "FIRST,LAST: the steps to trace for TensorBoard.", may_change=True
    )
    checkpoint_every: int = setting(500, "Steps between checkpoints.", at_least=1, may_change=True)
    log_every: int = setting(20, "Steps between logged losses.", at_least=1, may_change=True)
    eval_every: int = setting(200, "Steps between evaluations.", at_least=1, may_change=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.profile_steps is not None and not self.profiled:
            raise UserError("--profile_steps must be the first and last step, such as 10,15.")

    @property
    def profiled(self) -> range:
        match = re.fullmatch(r" *([1-9]\d*) *, *(\d+) *", self.profile_steps or "")
        return range(int(match[1]), int(match[2]) + 1) if match else range(0)


@dataclasses.dataclass(frozen=True)
class AveragedSettings(LoopSettings):
    """Training a model that is a moving average of its weights."""

    weight_decay: float = setting(0.0, "Decoupled weight decay.", at_least=0)
    clip_norm: float = setting(1.0, "Limit on the gradient's norm; 0 is none.", at_least=0)
    average_decay: float = setting(
        0.995, "Decay of the weights' moving average, which is the model.", at_least=0, below=1
    )


@dataclasses.dataclass(frozen=True)
class CriticSettings(Settings):
    """Training against a critic."""

    critic_learning_rate: float | None = setting(1e-3, "The critic's step size.", above=0)
    critic_weight_decay: float = setting(0.1, "Weight decay of the critic.", at_least=0)
    critic_steps: int = setting(1, "Critic updates for each generator update (J).", at_least=1)


@dataclasses.dataclass(frozen=True)
class FilterSettings(Settings):
    filters: int = setting(64, "The extractor's filters of each width, 2 to 5.", at_least=1)


@dataclasses.dataclass(frozen=True)
class CnnSettings(FilterSettings):
    """A CNN that extracts features from real and from soft-argmax words."""

    relaxation_temperature: float = setting(0.1, "Temperature of soft words (tau).", above=0)
    features: str = setting("relu", "Their activation.", choices=("gated", "relu", "tanh"))


def adversarial_weight(default: float) -> Any:
    return setting(default, "Weight of the critic's loss (lambda).", at_least=0)


@dataclasses.dataclass(frozen=True)
class IpotSettings(Settings):
    """The transport solver"""

    ipot_beta: float = setting(0.1, "IPOT's proximity penalty.", above=0)
    ipot_iterations: int = setting(50, "IPOT's iterations; few give a smooth plan.", at_least=1)
    ipot_inner_iterations: int = setting(1, "IPOT's inner iterations (K).", at_least=1)

    @property
    def ipot(self) -> tuple[float, int, int]:
        """The first arguments of the layers in `fm_gan_tf.ot`."""
        return self.ipot_beta, self.ipot_iterations, self.ipot_inner_iterations
