"""The flags that choose a recipe's networks, and those of the decipher task's modes."""

from typing import Literal

from fm_gan_tf.settings import Settings

# What --architecture stands for.
ARCHITECTURES = {
    "table": {"generator": "table", "critic": "windows"},
    "ciphergan": {"generator": "ciphergan", "critic": "ciphergan"},
}


class NetworkChoice(Settings):
    """--method=fm_gan and --method=ciphergan: the networks"""

    generator: Literal["table", "ciphergan"] = "table"
    critic: Literal["windows", "ciphergan"] = "windows"


class PlanChoice(Settings):
    """--method=fm_gan, for CipherGAN's generator on windows"""

    plan: str = "exact"


class Architecture(Settings):
    """A shorthand"""

    architecture: Literal["table", "ciphergan"] | None = None


class Direction(Settings):
    """--mode=predict"""

    direction: str = "decipher"
