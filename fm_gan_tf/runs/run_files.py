"""Which files of a run folder the program wrote. All others are the user's."""

import json
import re
from collections.abc import Iterable

from etils import epath

from fm_gan_tf import storage
from fm_gan_tf.runs.migrations.files import unlisted_files

CONFIG = "config.json"
CHECKPOINTS = "checkpoints"
LOCK = ".lock"
MARK = "fm_gan_tf run"
# In this list, an entry that ends in a slash is a run inside this one.
_LIST = f"{storage.OUR_PREFIX}files.json"


def checkpoint_steps(folder: epath.Path) -> list[int]:
    """Of the run's checkpoints, whole or not, newest first."""
    steps = []
    for name in storage.names_in(folder / CHECKPOINTS):
        match = re.fullmatch(r"ckpt-(\d+)\.index", name)
        if match:
            steps.append(int(match[1]))
    return sorted(steps, reverse=True)


def is_run(folder: epath.Path) -> bool:
    """Whether the folder holds a run of ours, even one whose config is damaged."""
    if (folder / _LIST).exists():
        return True
    if not (folder / CONFIG).exists() or (folder / CONFIG).is_dir():
        return False
    config = storage.json_in(folder / CONFIG)
    if config:
        return config.get("format") == MARK
    marked = MARK.encode() in (folder / CONFIG).read_bytes()
    return marked or bool(checkpoint_steps(folder) and (folder / "vocabulary.json").exists())


def listed(folder: epath.Path) -> set[str]:
    names = storage.json_in(folder / _LIST).get("files")
    if names is None:
        return unlisted_files(folder) if is_run(folder) else set()
    # A run may come from someone else, and its list must not reach outside it.
    return {name for name in names if not re.search(r"^/|^$|\\|(^|/)\.\.?(/|$)", name)}


def store(folder: epath.Path, names: Iterable[str]) -> None:
    storage.write(folder / _LIST, json.dumps({"files": sorted(names)}, indent=1) + "\n")


def inner_runs(folder: epath.Path) -> list[str]:
    return [name for name in listed(folder) if name.endswith("/")]


def owned(folder: epath.Path) -> set[str]:
    """The listed files that exist, and those of the runs inside."""
    names = listed(folder)
    for inner in inner_runs(folder):
        names |= {inner + name for name in (*owned(folder / inner), _LIST, LOCK)}
    return {name for name in names if (folder / name).exists() and not (folder / name).is_dir()}


def holds_training(folder: epath.Path) -> bool:
    """Whether the run, or one inside it, has a checkpoint."""
    inside = (holds_training(folder / inner) for inner in inner_runs(folder))
    return bool(checkpoint_steps(folder)) or any(inside)
