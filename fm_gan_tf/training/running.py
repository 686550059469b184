"""The steps of every training command: devices, data, the run folder, fitting and the report."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar

from fm_gan_tf.messages import note, phase
from fm_gan_tf.training import loop, workers
from fm_gan_tf.training.checkpoints import Checkpoint, has_checkpoint
from fm_gan_tf.training.config import TrainConfig
from fm_gan_tf.training.cuda import check_gpu
from fm_gan_tf.training.objective import Objective
from fm_gan_tf.training.run_folder import RunFolder
from fm_gan_tf.training.settings import DeviceSettings, LoopSettings
from fm_gan_tf.training.starting import TrainingData, start_run
from fm_gan_tf.training.strategy import describe_devices, make_strategy

Data = TypeVar("Data", bound=TrainingData)


def train_run(
    config: TrainConfig,
    load: Callable[[], Data],
    fit: Callable[[RunFolder, Data, Any], None],
    report: Callable[[RunFolder, Data], None],
) -> RunFolder:
    """`fit` is given the strategy, or None if the method needs no devices. The chief reports."""
    strategy = None
    if isinstance(config.settings, LoopSettings):
        devices = config.devices or DeviceSettings()
        check_gpu(devices)
        strategy = make_strategy(devices, config.settings.batch_size)
    note(describe_devices(strategy))
    with phase("Reading the data"):
        data = load()
    with start_run(config, data, chief=workers.is_chief(strategy)) as run:
        # The loop names its own phases.
        with contextlib.nullcontext() if strategy else phase(f"Running --method={config.method}"):
            fit(run, data, strategy)
        if run.writable:
            with phase("Scoring the trained model"):
                report(run, data)
    return run


def train_once(
    config: TrainConfig, data: TrainingData, build: Callable[[], Objective]
) -> RunFolder:
    """For a small model that several commands share: the first trains it, and the rest wait."""
    settings = config.settings
    assert isinstance(settings, LoopSettings)
    with start_run(config, data, wait=True) as run:
        if not has_checkpoint(run) or Checkpoint.latest(run)["step"] < settings.train_steps:
            strategy = make_strategy(DeviceSettings("one_device"), settings.batch_size)
            note(describe_devices(strategy))
            loop.train(build, run, settings, strategy)
    return run
