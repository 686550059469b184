"""Every training command: its devices, its data, and a run that is new, resumed or replaced."""

import contextlib
import dataclasses
import importlib.metadata
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol, TypeVar

import filelock
import tensorflow as tf
from etils import epath

from fm_gan_tf import storage
from fm_gan_tf.messages import Report, UserError, note
from fm_gan_tf.training import loop, overwriting, run_files, workers
from fm_gan_tf.training.checkpoints import Checkpoint, has_checkpoint
from fm_gan_tf.training.config import TrainConfig
from fm_gan_tf.training.cuda import check_gpu
from fm_gan_tf.training.migrations import FORMAT_VERSION
from fm_gan_tf.training.objective import Objective
from fm_gan_tf.training.run_files import CONFIG, LOCK
from fm_gan_tf.training.run_folder import METRICS_FILE, DamagedConfig, RunFolder, to_json
from fm_gan_tf.training.settings import DeviceSettings, LoopSettings, OptimizerSettings
from fm_gan_tf.training.strategy import describe_devices, make_strategy
from fm_gan_tf.version import __version__


class TrainingData(Protocol):
    @property
    def fingerprint(self) -> str:
        """Tells whether a run is resumed on the data that it began with."""

    @property
    def facts(self) -> Mapping[str, Any]:
        """What the task worked out from the data, and needs when the data is gone."""

    @property
    def raw_hash(self) -> str:
        """Tells whether it is the same text, however that was tokenised and split."""

    def save(self, run: RunFolder) -> None: ...


@dataclasses.dataclass(frozen=True)
class Unsaved:
    """Data of which a run keeps no copy."""

    fingerprint: str
    raw_hash: str = ""
    facts: dict[str, Any] = dataclasses.field(default_factory=dict)

    def save(self, run: RunFolder) -> None:
        pass


def _record(config: TrainConfig, data: TrainingData) -> dict[str, Any]:
    """The content of config.json."""
    versions = {name: importlib.metadata.version(name) for name in ("keras", "numpy")}
    return {
        "format": run_files.MARK,
        "format_version": FORMAT_VERSION,
        "task": config.task,
        "method": config.method,
        "settings": config.values,
        "facts": dict(data.facts),
        "data_hash": data.fingerprint,
        "unfinished": True,
        "versions": {"fm_gan_tf": __version__, "tensorflow": tf.__version__, **versions},
    }


@contextlib.contextmanager
def start_run(
    config: TrainConfig, data: TrainingData, *, wait: bool = False, chief: bool = True
) -> Iterator[RunFolder]:
    """Creates a run, or reopens a matching one, and keeps other processes out meanwhile.

    With `wait`, it waits for such a process rather than refuse. Workers other than the `chief`
    leave the folder to it, and only read.
    """
    root, overwrite = storage.path_of(config.output_dir), config.run.overwrite_output
    run = RunFolder(root, _record(config, data), chief, overwrite)
    if not chief:
        yield run
        return
    if re.search("[\ud800-\udfff]", str(root)):
        raise UserError("--output_dir: TensorFlow needs a folder whose name is valid UTF-8.")
    _check_is_ours(root)
    storage.keep_inputs_private_in(root)
    storage.make_folder(root)
    with _lock(root, wait), contextlib.ExitStack() as stack:
        overwriting.finish(root)
        if run_files.is_run(root) and overwrite:
            stack.enter_context(_successor(run))
        elif (root / CONFIG).exists():
            _reopen(run, [name for name, x in config.declarations.items() if not x.may_change])
        run.write_json(CONFIG, run.config)
        data.save(run)
        yield run
        run.write_json(CONFIG, run.config | {"unfinished": False})


def _check_is_ours(root: epath.Path) -> None:
    names = (name for name in storage.names_in(root) if name != LOCK)
    foreign = any(not name.startswith(storage.OUR_PREFIX) for name in names)
    if foreign and not run_files.is_run(root):
        raise UserError(
            f"--output_dir: {root} holds files that are not a run of ours, so it is left alone. "
            "Choose an empty folder; --init_checkpoint loads another program's weights."
        )


@contextlib.contextmanager
def _successor(run: RunFolder) -> Iterator[None]:
    """Pretraining that the same command left unfinished goes on."""
    overwriting.check_replaceable(run.root)
    folder = run.root / overwriting.SUCCESSOR
    if not (folder / CONFIG).exists() or (folder / CONFIG).read_bytes() != to_json(run.config):
        storage.remove_temporary(folder)
    storage.make_folder(folder)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            if not overwriting.is_ready(run.root) and not run_files.holds_training(folder):
                storage.remove_temporary(folder)


def _difference(old: RunFolder, new: RunFolder, fixed: list[str]) -> str | None:
    """Why the new run cannot go on from the old one."""
    if old.config["task"] != new.config["task"]:
        return f"a {old.config['task']} run, not {new.config['task']}"
    if old.config["method"] != new.config["method"]:
        return f"a run made with --method={old.config['method']}"
    changed = [n for n in fixed if old.settings.get(n, new.settings[n]) != new.settings[n]]
    if flags := [f"--{name}={old.settings[name]}" for name in sorted(changed)]:
        return f"a run made with {', '.join(flags)}"
    if old.config["data_hash"] != new.config["data_hash"]:
        return "a run made on other data"
    return None


def _reopen(run: RunFolder, fixed: list[str]) -> None:
    """Refuses to go on with other settings or data, unless no training would be lost."""
    if not run_files.holds_training(run.root):
        with contextlib.suppress(DamagedConfig):
            RunFolder.open(str(run.root))  # a later format may keep its checkpoints elsewhere
        overwriting.check_replaceable(run.root)
        if run_files.owned(run.root) - {CONFIG}:
            note(f"{run.root} holds a run with no checkpoint, which starts afresh.")
        storage.remove(run.root, run_files.owned(run.root) - {CONFIG})
        run_files.store(run.root, [CONFIG])
        return
    # If only an inner run has a checkpoint, that run checks its own settings.
    fixed = fixed if run_files.checkpoint_steps(run.root) else []
    if difference := _difference(RunFolder.open(str(run.root)), run, fixed):
        raise UserError(
            f"{run.root} holds {difference}. Choose another --output_dir, or start again with "
            "--overwrite_output."
        )


@contextlib.contextmanager
def _lock(root: epath.Path, wait: bool) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if storage.is_local(root):  # object stores have no locks
            try:
                stack.enter_context(filelock.FileLock(str(root / LOCK), timeout=-1 if wait else 0))
            except filelock.Timeout:
                raise UserError(f"--output_dir: another process is training in {root}.") from None
        yield


Data = TypeVar("Data", bound=TrainingData)


def _data_for(
    config: TrainConfig, read: Callable[[], Data], restore: Callable[[RunFolder], Data | None]
) -> Data:
    """A resumed run keeps its own copy, unless the flags name other text."""
    kept = restore(config.resumed) if config.resumed else None
    if kept and not config.names_data:
        return kept
    data = read()
    is_same_text = kept and kept.fingerprint != data.fingerprint and kept.raw_hash == data.raw_hash
    return kept if kept and is_same_text else data


def _is_finished(run: RunFolder, before: RunFolder | None) -> bool:
    if not (before and run.has(METRICS_FILE)) or before.settings != run.settings:
        return False
    return run.metrics["step"] == Checkpoint.latest(run)["step"]


def train_run(
    config: TrainConfig,
    read: Callable[[], Data],
    restore: Callable[[RunFolder], Data | None],
    fit: Callable[[RunFolder, Data, Any], None],
    report: Callable[[RunFolder], Report],
) -> Report | None:
    """`read` gets the data from its source, and `restore` from a run that has it.

    `fit` is given the strategy, or None if the method needs no devices. The chief reports.
    """
    strategy = None
    if config.devices and (optimizer := config.part(OptimizerSettings)):
        check_gpu(config.devices)
        strategy = make_strategy(config.devices, optimizer.batch_size)
    note(f"{describe_devices(strategy)}\nReading the data")
    data = _data_for(config, read, restore)
    with start_run(config, data, chief=workers.is_chief(strategy)) as run:
        if config.skips_finished and _is_finished(run, config.resumed):
            return None
        if config.skips_finished and run.writable:
            run.remove([METRICS_FILE])  # or, if it is stopped now, it would pass for finished
        fit(run, data, strategy)
        if not run.writable:
            return None
        note("Scoring the trained model")
        return report(run)


def note_a_rising_rate(config: TrainConfig, factor: Callable[[Any, float], Any]) -> None:
    """`factor` gives the share of --learning_rate, for a method's settings at a step."""
    if config.resumed:
        step, settings = float(run_files.checkpoint_steps(config.resumed.path)[0]), config.settings
        old = settings.updated(config.resumed.settings)
        before, now = (float(factor(each, step)) for each in (old, settings))
        if now > before and step < config.values["train_steps"]:
            note(
                f"The learning rate had fallen to {before:.0%} of --learning_rate. More steps "
                f"raise it to {now:.0%}, so the scores may drop before they recover."
            )


def train_once(
    config: TrainConfig, data: TrainingData, build: Callable[[], Objective]
) -> RunFolder:
    """For a small model that several commands share: the first trains it, and the rest wait."""
    settings = config.part(LoopSettings)
    assert settings
    with start_run(config, data, wait=True) as run:
        if not has_checkpoint(run) or Checkpoint.latest(run)["step"] < settings.train_steps:
            strategy = make_strategy(DeviceSettings("one_device"), 1)
            note(describe_devices(strategy))
            loop.train(build, run, settings, strategy)
    return run
