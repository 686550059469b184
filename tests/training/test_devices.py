"""GPU detection and the launch scripts, against stand-ins for the driver, pip and Python."""

import os
import subprocess
from pathlib import Path
from unittest import mock

import pytest
import tensorflow as tf

from fm_gan_tf.messages import UserError
from fm_gan_tf.training import cuda, strategy
from fm_gan_tf.training.settings import DeviceSettings

SCRIPTS = Path(__file__).parents[2] / "run_scripts"
HAS_GPU, BROKEN_DRIVER = "echo 'GPU 0: NVIDIA T4'", "echo 'NVIDIA-SMI has failed'; exit 9"


def program(path, body):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"#!/bin/sh\n{body}\n")
    Path(path).chmod(0o755)


@pytest.fixture
def driver(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return lambda body: program("bin/nvidia-smi", body)


@pytest.fixture
def launch(monkeypatch):
    """Runs a script, and returns what it asked of pip and the environment that Python got."""
    monkeypatch.setenv("VENV", str(Path("venv").resolve()))
    program("venv/bin/pip", 'echo "pip $*"')
    program("venv/bin/python", "env")

    def run(script, *flags):
        done = subprocess.run([SCRIPTS / script, *flags], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stderr, done.stdout.splitlines()

    return run


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [
        ("--task=style_transfer", False),
        ("--task=style_transfer --method=infill", True),
        ("--task style_transfer --method infill", True),
        ("--flagfile=mine.cfg", True),
        ("--mode=predict --output_dir=run", True),
    ],
)
def test_the_pretrained_extra_is_installed_when_it_is_needed(launch, flags, wanted):
    Path("mine.cfg").write_text("--method=infill\n")
    Path("run/pretrained_model").mkdir(parents=True)
    assert ("requirements-pretrained.txt" in launch("run.sh", *flags.split())[0]) == wanted


@pytest.mark.parametrize(
    ("answer", "flags", "visible", "wanted"),
    [
        (HAS_GPU, {}, None, True),
        (HAS_GPU, {}, "0", True),
        (HAS_GPU, {}, "", False),
        (HAS_GPU, {}, "-1", False),
        (HAS_GPU, {"num_gpus": 0}, None, False),
        (BROKEN_DRIVER, {}, None, False),
    ],
)
def test_a_gpu_gets_its_libraries_or_a_warning(
    driver, launch, monkeypatch, capsys, answer, flags, visible, wanted
):
    driver(answer)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    typed = [f"--{name}={value}" for name, value in flags.items()]
    assert ("requirements-cuda.txt" in launch("run.sh", *typed)[0]) == wanted
    assert "pip" not in launch("run.sh", *typed)[0]
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: [])
    cuda.check_gpu(DeviceSettings(**flags))
    assert ("tensorflow[and-cuda]" in capsys.readouterr().err) == wanted


def test_a_windows_user_is_sent_to_wsl(driver, monkeypatch, capsys):
    driver(HAS_GPU)
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: [])
    monkeypatch.setattr(cuda, "sys", mock.Mock(platform="win32"))
    cuda.check_gpu(DeviceSettings())
    said = capsys.readouterr().err
    assert "WSL2" in said and "and-cuda" not in said


def test_cuda_libraries_that_pytorch_replaced_are_put_back(driver, launch, monkeypatch):
    driver(HAS_GPU)
    packages = Path("venv/lib/python3.11/site-packages").resolve()
    (record := packages / "nvidia_cudnn_cu12-9.0.dist-info/RECORD").parent.mkdir(parents=True)
    record.write_text("libcudnn.so.9,,7\n")
    (packages / "libcudnn.so.9").write_text("CUDA 12")
    monkeypatch.syspath_prepend(packages)
    cuda.check_gpu(DeviceSettings())
    assert "--force-reinstall" not in launch("run.sh")[0]

    (packages / "nvidia_cudnn_cu13-9.0.dist-info").mkdir()
    (packages / "libcudnn.so.9").write_text("for CUDA 13")
    with pytest.raises(UserError, match=r"--force-reinstall --no-deps nvidia-cudnn-cu12$"):
        cuda.check_gpu(DeviceSettings())
    assert "--force-reinstall --no-deps nvidia-cudnn-cu12" in launch("run.sh")[0]
    assert "pip" not in launch("run.sh")[0]


def test_the_tpu_script_names_the_plugin(launch):
    library = Path("venv/lib/python3.11/site-packages/libtpu/libtpu.so").resolve()
    program(library, "")
    _, environment = launch("launch_tpu.sh")
    assert "NEXT_PLUGGABLE_DEVICE_USE_C_API=true" in environment
    assert f"TF_PLUGGABLE_DEVICE_LIBRARY_PATH={library}" in environment


@pytest.mark.parametrize(
    ("count", "used", "said"), [(0, [], "CPU:0"), (1, ["first"], "GPU:0 (the first)")]
)
def test_only_the_chosen_gpus_are_claimed_and_they_are_named(monkeypatch, count, used, said):
    config = mock.Mock(wraps=tf.config)
    config.get_visible_devices.return_value = ["first", "second"]
    config.set_visible_devices.return_value = None
    config.experimental = mock.Mock(get_device_details=lambda gpu: {"device_name": f"the {gpu}"})
    monkeypatch.setattr(tf, "config", config)
    chosen = strategy.make_strategy(DeviceSettings(num_gpus=count), 8)
    config.set_visible_devices.assert_called_once_with(used, "GPU")
    assert config.experimental.set_memory_growth.mock_calls == [mock.call(x, True) for x in used]
    assert strategy.describe_devices(chosen) == f"Devices: {said}"
