"""Every training command: its devices, its data, its training and its report."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar

import tensorflow as tf

from fm_gan_tf.messages import Report, UserError, note
from fm_gan_tf.runs import run_files
from fm_gan_tf.runs.checkpoints import Checkpoint
from fm_gan_tf.runs.config import TrainConfig
from fm_gan_tf.runs.run_folder import METRICS_FILE, RunFolder
from fm_gan_tf.runs.starting import TrainingData, start_run
from fm_gan_tf.training import workers
from fm_gan_tf.training.clock import Clock
from fm_gan_tf.training.cuda import check_gpu
from fm_gan_tf.training.strategy import describe_devices, make_strategy

Data = TypeVar("Data", bound=TrainingData)


def train_run(
    config: TrainConfig,
    read: Callable[[], Data],
    restore: Callable[[RunFolder], Data | None],
    train: Callable[[RunFolder, Data, Any], None],
    report: Callable[[RunFolder], Report],
) -> Report | None:
    """`read` gets the data from its source, and `restore` from a run that has it.

    `train` is given the strategy, or None if the recipe needs no devices. The chief reports.
    """
    strategy = None
    if config.devices:
        check_gpu(config.devices)
        strategy = make_strategy(config.devices, config.values["batch_size"])
    note(f"{describe_devices(strategy)}\nReading the data")
    data = _data_for(config, read, restore)
    with start_run(config, data, chief=workers.is_chief(strategy)) as run:
        if config.skips_finished and _is_finished(run, config.resumed):
            return None
        if config.skips_finished and run.writable:
            run.remove([METRICS_FILE])  # If it is stopped now, it must not pass for finished.
        train(run, data, strategy)
        if not run.writable:
            return None
        return _score(run, report)


def _score(run: RunFolder, report: Callable[[RunFolder], Report]) -> Report:
    note("Scoring the trained model")
    return report(run)


def note_a_rising_rate(config: TrainConfig, factor: Callable[[Any, Clock], Any]) -> None:
    """`factor` gives the share of --learning_rate, for a recipe's settings and a clock."""
    if not config.resumed:
        return
    progress = Checkpoint.latest(config.resumed).progress
    if progress["step"] >= config.values["train_steps"]:
        return
    old_settings = config.settings.updated(config.resumed.settings)
    before = float(factor(old_settings, _clock_at(progress, old_settings.values)))
    now = float(factor(config.settings, _clock_at(progress, config.settings.values)))
    if now > before:
        note(
            f"The learning rate had fallen to {before:.0%} of --learning_rate. More steps "
            f"raise it to {now:.0%}, so the scores may drop before they recover."
        )


def _clock_at(progress: dict[str, float], settings: dict[str, Any]) -> Clock:
    time_used = 0.0
    if settings["train_minutes"]:
        time_used = min(progress["seconds"] / (60 * settings["train_minutes"]), 1.0)
    return Clock(tf.constant(progress["step"]), settings["train_steps"], time_used)


def _data_for(
    config: TrainConfig, read: Callable[[], Data], restore: Callable[[RunFolder], Data | None]
) -> Data:
    """A stored run goes on with its own copy, unless the flags name other text."""
    kept = _kept_data(config.stored, restore)
    if kept and not config.names_data:
        return kept
    data = read()
    if not config.resumed or not kept or kept.fingerprint == data.fingerprint:
        return data
    # An earlier release may have split the same text in another way.
    return kept if kept.raw_hash == data.raw_hash else data


def _kept_data(run: RunFolder | None, restore: Callable[[RunFolder], Data | None]) -> Data | None:
    if run is None:
        return None
    if run_files.holds_training(run.path):
        return restore(run)
    with contextlib.suppress(UserError):  # It may have been stopped before its copy was whole.
        return restore(run)
    return None


def _is_finished(run: RunFolder, before: RunFolder | None) -> bool:
    return before is not None and before.settings == run.settings and run.has_current_scores
