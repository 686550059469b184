"""The folder that holds one run."""

import contextlib
import dataclasses
import importlib.metadata
import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from typing import Any

import filelock
import numpy as np
from etils import epath

import fm_gan_tf
from fm_gan_tf.data.text_files import write_atomically
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Options

FORMAT_VERSION = 1
VOCABULARY_FILE = "vocabulary.json"
_CONFIG = "config.json"
_LOCK = ".lock"
_MARK = "fm_gan_tf run"


@dataclasses.dataclass(frozen=True)
class RunFolder:
    path: epath.Path
    config: dict[str, Any]
    writable: bool = True  # of several workers, only the chief's is

    @classmethod
    def open(cls, folder: str, task: str | None = None, flag: str = "output_dir") -> "RunFolder":
        path = epath.Path(folder).expanduser()
        config = _read_config(path)
        if config is None:
            raise UserError(f"--{flag}: {folder} holds no run. Train one first.")
        if config["format_version"] > FORMAT_VERSION:
            raise UserError(
                f"{folder} has format version {config['format_version']}, and this release "
                f"reads up to {FORMAT_VERSION}. Upgrade fm_gan_tf."
            )
        if task not in (None, config["task"]):
            raise UserError(f"--{flag}: {folder} holds a {config['task']} run, not {task}.")
        return cls(path, config)

    @property
    def settings(self) -> dict[str, Any]:
        return self.config["settings"]

    def read_text(self, name: str) -> str:
        try:
            return (self.path / name).read_bytes().decode()
        except ValueError as error:
            raise UserError(f"{self.path / name} is damaged: {error}") from None

    def read_rows(self, name: str) -> list[list[str]]:
        return [line.split() for line in self.read_text(name).split("\n")[:-1]]

    def read_json(self, name: str) -> Any:
        try:
            return json.loads((self.path / name).read_bytes())
        except ValueError as error:
            raise UserError(f"{self.path / name} is damaged: {error}") from None

    def read_arrays(self, name: str) -> dict[str, np.ndarray]:
        try:
            return dict(np.load(io.BytesIO((self.path / name).read_bytes()), allow_pickle=False))
        except (ValueError, EOFError, zipfile.BadZipFile) as error:
            raise UserError(f"{self.path / name} is damaged: {error}") from None

    def write_arrays(self, name: str, arrays: Mapping[str, np.ndarray]) -> None:
        packed = io.BytesIO()
        np.savez_compressed(packed, allow_pickle=False, **arrays)
        self.write(name, packed.getvalue())

    def write_json(self, name: str, content: Any) -> None:
        self.write(name, json.dumps(content, indent=1, ensure_ascii=False) + "\n")

    def write(self, name: str, content: str | bytes) -> None:
        if not self.writable:
            return
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, content.encode() if isinstance(content, str) else content)


def _read_config(path: epath.Path) -> dict[str, Any] | None:
    """The config of the run of ours in `path`, if there is one."""
    if not path.is_dir() or not (path / _CONFIG).exists():
        return None
    try:
        config = json.loads((path / _CONFIG).read_bytes())
    except ValueError as error:
        raise UserError(f"{path / _CONFIG} is not valid JSON: {error}") from None
    return config if isinstance(config, dict) and config.get("format") == _MARK else None


def _contents(path: epath.Path) -> list[epath.Path]:
    return [entry for entry in path.iterdir() if entry.name != _LOCK]


def _check_is_ours(path: epath.Path) -> None:
    if path.exists() and not path.is_dir():
        raise UserError(f"--output_dir: {path} is a file, not a folder.")
    foreign = path.exists() and any(e.name != _CONFIG + ".partial" for e in _contents(path))
    if foreign and _read_config(path) is None:
        raise UserError(
            f"--output_dir: {path} holds files that are not a run of ours, so it is left alone. "
            "Choose an empty folder; --init_checkpoint loads another program's weights."
        )


def _check_resumable(run: RunFolder, config: dict[str, Any], fixed: set[str]) -> None:
    advice = "Choose another --output_dir, or start again with --overwrite_output."
    old, new = run.settings, config["settings"]
    differences = [f"--{k}={run.config[k]}" for k in ("method",) if run.config[k] != config[k]]
    differences = differences or [
        f"--{name}={old[name]}" for name in sorted(fixed & set(old)) if old[name] != new[name]
    ]
    if differences:
        raise UserError(f"{run.path} holds a run made with {', '.join(differences)}. {advice}")
    if run.config["data_hash"] != config["data_hash"]:
        raise UserError(f"{run.path} holds a run made on other data. {advice}")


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
    path = epath.Path(folder).expanduser()
    versions = {name: importlib.metadata.version(name) for name in ("keras", "numpy")}
    config = {
        "format": _MARK,
        "format_version": FORMAT_VERSION,
        "task": task,
        "method": method,
        "settings": options.resolved,
        "facts": dict(facts),
        "data_hash": data_hash,
        "versions": {"fm_gan_tf": fm_gan_tf.__version__, "tensorflow": _tf_version(), **versions},
    }
    if not chief:
        yield RunFolder(path, config, writable=False)
        return
    _check_is_ours(path)
    path.mkdir(parents=True, exist_ok=True)
    with _lock(path, wait):
        if _read_config(path) is not None:
            if options.resolved["overwrite_output"]:
                _empty(path)
            else:
                _check_resumable(RunFolder.open(folder, task), config, options.fixed)
        run = RunFolder(path, config)
        run.write_json(_CONFIG, config)
        yield run


def _tf_version() -> str:
    import tensorflow as tf  # its distribution goes by several names

    return tf.__version__


def _empty(path: epath.Path) -> None:
    """Leaves the config for the caller to replace, so a half-emptied folder is still ours."""
    for entry in _contents(path):
        if entry.is_dir():
            entry.rmtree()
        elif entry.name != _CONFIG:
            entry.unlink()


@contextlib.contextmanager
def _lock(path: epath.Path, wait: bool) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if "://" not in str(path):  # object stores have no locks
            try:
                stack.enter_context(filelock.FileLock(str(path / _LOCK), timeout=-1 if wait else 0))
            except filelock.Timeout:
                raise UserError(f"--output_dir: another process is training in {path}.") from None
        yield
