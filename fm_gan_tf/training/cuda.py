"""Says why an NVIDIA GPU cannot be used. TensorFlow's own log of that is hidden."""

import contextlib
import importlib.metadata
import os
import subprocess
import sys

import tensorflow as tf

from fm_gan_tf.messages import UserError, note
from fm_gan_tf.training.settings import DeviceSettings

# PyTorch brings the CUDA 13 builds of these, which pip unpacks into the same folders.
_SHARED_WITH_TORCH = ("nvidia-cudnn-cu12", "nvidia-nccl-cu12")


def check_gpu(settings: DeviceSettings) -> None:
    if settings.num_gpus == 0 or settings.num_cpu_replicas > 1 or not _machine_has_gpu():
        return
    lost = [package for package in _SHARED_WITH_TORCH if _is_overwritten(package)]
    if lost:
        raise UserError(
            "Another package has replaced CUDA libraries that TensorFlow needs. To put them back, "
            f"run: pip install --force-reinstall --no-deps {' '.join(lost)}"
        )
    if tf.config.list_physical_devices("GPU"):
        return
    if sys.platform == "win32":
        remedy = "On Windows, it reaches a GPU only from inside WSL2."
    else:
        remedy = (
            "It needs the CUDA libraries: pip install 'tensorflow[and-cuda]'. If they are "
            "installed, set TF_CPP_MIN_LOG_LEVEL=0 to see what fails."
        )
    note(
        f"Warning: this machine has an NVIDIA GPU, but TensorFlow cannot use it. {remedy} "
        "--num_gpus=0 chooses the CPU."
    )


def _machine_has_gpu() -> bool:
    """By the driver's own tool, which works without the libraries that TensorFlow needs."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    try:
        listed = subprocess.run(["nvidia-smi", "-L"], capture_output=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):
        return False
    return listed.stdout.startswith(b"GPU")


def _is_overwritten(package: str) -> bool:
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        libraries = (file for file in importlib.metadata.files(package) or () if ".so" in file.name)
        return any(os.path.getsize(file.locate()) != file.size for file in libraries)
    return False
