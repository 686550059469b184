"""Settings that every trained method has."""

import re
from typing import Any

from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings, constant, setting


class RunSettings(Settings):
    """Starting a run"""

    seed: int = setting(0, "Seed of every random choice.", at_least=0, below=2**31)
    overwrite_output: bool = setting(
        False, "Start again, replacing the run in --output_dir.", may_change=True, lasts=False
    )


class DeviceSettings(Settings, may_change=True, lasts=False):
    """Devices"""

    distribution_strategy: str = setting(
        "auto",
        "How to spread training; auto goes by --tpu, TF_CONFIG and the number of devices.",
        choices=("auto", "one_device", "mirrored", "multi_worker", "tpu"),
    )
    num_gpus: int | None = setting(None, "GPUs to use; all of them by default.", at_least=0)
    num_cpu_replicas: int = setting(
        1, "Train on this many logical CPU devices.", at_least=1, at_most=64
    )
    tpu: str | None = setting(None, "The TPU's name; local on a TPU VM.")


class LoopSettings(Settings, may_change=True):
    """The training loop"""

    train_steps: int = setting(1000, "Step at which training ends.", at_least=0)
    train_minutes: float | None = setting(
        None, "End training after this long, not counting compiling.", above=0
    )
    jit_compile: bool = setting(True, "Compile the step with XLA: slower to start, faster to run.")
    mixed_precision: bool = setting(
        False, "Multiply in bfloat16. Weights and transport stay float32."
    )
    steps_per_call: int | None = setting(
        None, "Most steps in a call from the host; 1, or 50 on a TPU.", at_least=1
    )
    profile_steps: str | None = setting(
        None, "FIRST,LAST: the steps to trace for TensorBoard.", lasts=False
    )
    checkpoint_every: int = setting(500, "Steps between checkpoints.", at_least=1)
    log_every: int = setting(20, "Steps between logged losses.", at_least=1)
    eval_every: int = setting(200, "Steps between evaluations.", at_least=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.profile_steps is not None and not self.profiled:
            raise UserError("--profile_steps must be the first and last step, such as 10,15.")

    @property
    def profiled(self) -> range:
        match = re.fullmatch(r" *([1-9]\d*) *, *(\d+) *", self.profile_steps or "")
        return range(int(match[1]), int(match[2]) + 1) if match else range(0)


class OptimizerSettings(Settings):
    """The optimizer"""

    batch_size: int = setting(
        64, "Examples in a step (of each style), over all replicas.", at_least=1
    )
    learning_rate: float = setting(1e-3, "Adam's step size.", above=0)
    beta1: float = setting(0.9, "Adam's decay of the mean gradient.", at_least=0, below=1)
    beta2: float = setting(0.999, "Adam's decay of the squared gradient.", at_least=0, below=1)
    weight_decay: float = setting(0.0, "Decoupled weight decay.", at_least=0)
    clip_norm: float = setting(0.0, "Limit on the gradient's norm; 0 is none.", at_least=0)


class CriticSettings(Settings):
    """Training a critic"""

    critic_learning_rate: float | None = setting(
        1e-3, "The critic's step size; --learning_rate if it has none.", above=0
    )
    critic_weight_decay: float = setting(0.1, "Weight decay of the critic.", at_least=0)
    critic_steps: int = setting(1, "Critic updates for each generator update (J).", at_least=1)


def filters(default: int) -> Any:
    return setting(default, "The extractor's filters of each width, 2 to 5.", at_least=1)


def adversarial_weight(default: float) -> Any:
    return setting(default, "Weight of the critic's loss (lambda).", at_least=0)


def debiased(default: bool) -> Any:
    return setting(default, "Subtract from FMD half of each batch's distance from itself.")


def average_decay(default: float) -> Any:
    text = "Decay of the weights' moving average, which is the model."
    return setting(default, text, at_least=0, below=1)


class CnnSettings(Settings):
    """The feature extractor, which reads real and soft-argmax words"""

    filters: int = filters(64)
    relaxation_temperature: float = setting(0.1, "Temperature of soft words (tau).", above=0)
    features: str = setting("relu", "Their activation.", choices=("gated", "relu", "tanh"))
    critic: str | None = setting(None, "In Python, a Critic of your own in place of the method's.")


class IpotSettings(Settings):
    """The transport solver"""

    ipot_beta: float = setting(0.1, "IPOT's proximity penalty.", above=0)
    ipot_iterations: int = setting(50, "IPOT's iterations; few give a smooth plan.", at_least=1)
    ipot_inner_iterations: int = constant(1)  # K in Algorithm 1

    @property
    def arguments(self) -> tuple[float, int, int, None]:
        """The first ones of the layers in `fm_gan_tf.ot`: a smooth plan, which is not checked."""
        return self.ipot_beta, self.ipot_iterations, self.ipot_inner_iterations, None
