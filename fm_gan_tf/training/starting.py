"""Starts a run: in a new folder, on from a matching run, or in place of an old one."""

import contextlib
import importlib.metadata
import re
from collections.abc import Iterator, Mapping
from typing import Any

import filelock
import tensorflow as tf
from etils import epath

import fm_gan_tf
from fm_gan_tf import storage
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.settings import Options
from fm_gan_tf.training import overwriting, run_files
from fm_gan_tf.training.run_files import CONFIG, LOCK
from fm_gan_tf.training.run_folder import FORMAT_VERSION, DamagedConfig, RunFolder, to_json


@contextlib.contextmanager
def start_run(
    folder: str,
    options: Options,
    task: str,
    method: str,
    data_hash: str,
    facts: Mapping[str, Any],
    *,
    wait: bool = False,
    chief: bool = True,
) -> Iterator[RunFolder]:
    """Creates a run, or reopens a matching one, and keeps other processes out meanwhile.

    `facts` are what the task worked out from the data and needs when the data is gone.
    `wait` is for a model that several commands share: the first trains it, and the rest wait.
    Workers other than the `chief` leave the folder to it, and only read.
    """
    root, overwrite = storage.path_of(folder), options.resolved["overwrite_output"]
    versions = {name: importlib.metadata.version(name) for name in ("keras", "numpy")}
    config = {
        "format": run_files.MARK,
        "format_version": FORMAT_VERSION,
        "task": task,
        "method": method,
        "settings": options.resolved,
        "facts": dict(facts),
        "data_hash": data_hash,
        "versions": {"fm_gan_tf": fm_gan_tf.__version__, "tensorflow": tf.__version__, **versions},
    }
    run = RunFolder(root, config, chief, overwrite)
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
            _reopen(run, options.fixed)
        run.write_json(CONFIG, config)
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


def _difference(old: RunFolder, new: RunFolder, fixed: set[str]) -> str | None:
    """Why the new run cannot go on from the old one."""
    if old.config["task"] != new.config["task"]:
        return f"a {old.config['task']} run, not {new.config['task']}"
    if old.config["method"] != new.config["method"]:
        return f"a run made with --method={old.config['method']}"
    names = sorted(fixed & old.settings.keys())
    if flags := [f"--{n}={old.settings[n]}" for n in names if old.settings[n] != new.settings[n]]:
        return f"a run made with {', '.join(flags)}"
    return (
        None if old.config["data_hash"] == new.config["data_hash"] else "a run made on other data"
    )


def _reopen(run: RunFolder, fixed: set[str]) -> None:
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
    fixed = fixed if run_files.checkpoint_steps(run.root) else set()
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
