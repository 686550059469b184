"""Starts a run: in a new folder, on from a matching run, or in place of an old one."""

import contextlib
import importlib.metadata
import re
from collections.abc import Iterator, Mapping
from typing import Any, Protocol

import filelock
import tensorflow as tf
from etils import epath

import fm_gan_tf
from fm_gan_tf import storage
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.settings import ALIASES
from fm_gan_tf.training import overwriting, run_files
from fm_gan_tf.training.config import TrainConfig
from fm_gan_tf.training.run_files import CONFIG, LOCK
from fm_gan_tf.training.run_folder import FORMAT_VERSION, DamagedConfig, RunFolder, to_json


class TrainingData(Protocol):
    @property
    def fingerprint(self) -> str:
        """Tells whether a run is resumed on the data that it began with."""

    @property
    def facts(self) -> Mapping[str, Any]:
        """What the task worked out from the data, and needs when the data is gone."""

    def save(self, run: RunFolder) -> None: ...


def _record(config: TrainConfig, data: TrainingData) -> dict[str, Any]:
    """The content of config.json."""
    values = config.values
    versions = {name: importlib.metadata.version(name) for name in ("keras", "numpy")}
    return {
        "format": run_files.MARK,
        "format_version": FORMAT_VERSION,
        "task": config.task,
        "method": config.method,
        "settings": values | {old: values[new] for old, new in ALIASES.items() if new in values},
        "facts": dict(data.facts),
        "data_hash": data.fingerprint,
        "versions": {"fm_gan_tf": fm_gan_tf.__version__, "tensorflow": tf.__version__, **versions},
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
    storage.make_folder(root)
    with _lock(root, wait), contextlib.ExitStack() as stack:
        overwriting.finish(root)
        if run_files.is_run(root) and overwrite:
            stack.enter_context(_successor(run))
        elif (root / CONFIG).exists():
            _reopen(run, config.fixed)
        run.write_json(CONFIG, run.config)
        data.save(run)
        yield run


def _check_is_ours(root: epath.Path) -> None:
    names = (name for name in storage.names_in(root) if name != LOCK)
    foreign = any(not name.startswith((storage.OUR_PREFIX, f"{CONFIG}.partial")) for name in names)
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


def _difference(old: RunFolder, new: RunFolder, fixed: Mapping[str, Any]) -> str | None:
    """Why the new run cannot go on from the old one."""
    if old.config["task"] != new.config["task"]:
        return f"a {old.config['task']} run, not {new.config['task']}"
    if old.config["method"] != new.config["method"]:
        return f"a run made with --method={old.config['method']}"
    # A setting that the old run lacks was added since, or belongs to other data.
    before = {name: old.settings.get(name, default) for name, default in sorted(fixed.items())}
    changed = [name for name, value in before.items() if value != new.settings[name]]
    same_data = old.config["data_hash"] == new.config["data_hash"]
    changed = [name for name in changed if same_data or name in old.settings]
    if flags := [f"--{name}={before[name]}" for name in changed]:
        return f"a run made with {', '.join(flags)}"
    return (
        None if old.config["data_hash"] == new.config["data_hash"] else "a run made on other data"
    )


def _reopen(run: RunFolder, fixed: Mapping[str, Any]) -> None:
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
    fixed = fixed if run_files.checkpoint_steps(run.root) else {}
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
