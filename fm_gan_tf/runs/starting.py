"""Opens the folder that a command trains in: a run that is new, resumed or replaced."""

import contextlib
import dataclasses
import importlib.metadata
import re
from collections.abc import Iterator, Mapping
from typing import Any, Protocol

import filelock
import tensorflow as tf
from etils import epath

from fm_gan_tf import storage
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.runs import overwriting, run_files
from fm_gan_tf.runs.config import TrainConfig
from fm_gan_tf.runs.migrations import FORMAT_VERSION
from fm_gan_tf.runs.run_files import CONFIG, LOCK
from fm_gan_tf.runs.run_folder import DamagedConfig, RunFolder, to_json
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
        "in_budget": config.in_budget,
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
    root = storage.path_of(config.output_dir)
    overwrite = config.run.overwrite_output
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
            _reopen(run, config)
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
    changed = []
    for name in sorted(fixed):
        if name in old.settings and old.settings[name] != new.settings[name]:
            changed.append(f"--{name}={old.settings[name]}")
    if changed:
        return f"a run made with {', '.join(changed)}"
    if old.config["data_hash"] != new.config["data_hash"]:
        return "a run made on other data"
    return None


def _reopen(run: RunFolder, config: TrainConfig) -> None:
    """Refuses to go on with other settings or data, unless no training would be lost."""
    if not run_files.holds_training(run.root):
        # A command that names no data needs the copy that the folder has.
        keeps_data = config.stored and config.stored.config["data_hash"] == run.config["data_hash"]
        if not keeps_data:
            _clear(run)
        return
    fixed = config.fixed
    if not run_files.checkpoint_steps(run.root):  # The inner run checks its own settings.
        fixed = []
    old = RunFolder.open(str(run.root))
    difference = _difference(old, run, fixed)
    if difference:
        raise UserError(
            f"{run.root} holds {difference}. Choose another --output_dir, or start again with "
            "--overwrite_output."
        )
    run.config["in_budget"] = old.config["in_budget"] and config.in_budget


def _clear(run: RunFolder) -> None:
    with contextlib.suppress(DamagedConfig):
        RunFolder.open(str(run.root))  # A later format may keep its checkpoints elsewhere.
    overwriting.check_replaceable(run.root)
    files = run_files.owned(run.root) - {CONFIG}
    if files:
        note(f"{run.root} holds a run with no checkpoint, which starts afresh.")
    storage.remove(run.root, files)
    run_files.store(run.root, [CONFIG])


@contextlib.contextmanager
def _lock(root: epath.Path, wait: bool) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if storage.is_local(root):  # Object stores have no locks.
            try:
                stack.enter_context(filelock.FileLock(str(root / LOCK), timeout=-1 if wait else 0))
            except filelock.Timeout:
                raise UserError(f"--output_dir: another process is training in {root}.") from None
            storage.make_private(root / LOCK)
        yield
