"""Which files of a run folder the program wrote. All others are the user's."""

import json
import re
from collections.abc import Iterable
from typing import Any

from etils import epath

from fm_gan_tf import storage

CONFIG = "config.json"
CHECKPOINTS = "checkpoints"
LOCK = ".lock"
MARK = "fm_gan_tf run"
_LIST = f"{storage.OUR_PREFIX}files.json"  # an entry that ends in a slash is a run inside this one

# What the first release wrote. It kept no list, so these names stand for one, and never change.
_EVENTS = r"events\.out\.tfevents\.\d+\..*\.(v2|profile-empty)"
_OF_ANY_RUN = (
    rf"config\.json|vocabulary\.json|metrics\.json|{_EVENTS}|plugins/profile/.*\.xplane\.pb"
    r"|checkpoints/(checkpoint|ckpt-\d+\.(index|data-\d+-of-\d+))"
)
_OF_A_TASK = {
    "decipher": r"held_out\.npz|key\.tsv|key\.png|samples\.txt",
    "generate": r"data/(train|validation|test)\.txt|samples\.txt|reverse/[0-9a-f]{16}\.npz",
    "style_transfer": r"data/sentiment\.(train|dev|test)\.[01]|transfers\.[01]",
}
_OF_A_SWEEP = rf"sweep/(sweep\.(json|csv)|(bleu_[2-5]|lm|oracle)\.png|{_EVENTS})"
_PLACES = ("*", "checkpoints/*", "data/*", "reverse/*", "sweep/*", "plugins/profile/*/*")


def _json(path: epath.Path) -> dict[str, Any]:
    """Empty if the file is missing or damaged."""
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, OSError):
        return {}
    return content if isinstance(content, dict) else {}


def checkpoint_steps(folder: epath.Path) -> list[int]:
    """Of the run's checkpoints, whole or not, newest first."""
    found = (re.fullmatch(r"ckpt-(\d+)\.index", n) for n in storage.names_in(folder / CHECKPOINTS))
    return sorted((int(match[1]) for match in found if match), reverse=True)


def is_run(folder: epath.Path) -> bool:
    """Whether the folder holds a run of ours, even one whose config is damaged."""
    if (folder / _LIST).exists():
        return True
    if not (folder / CONFIG).exists() or (folder / CONFIG).is_dir():
        return False
    if config := _json(folder / CONFIG):
        return config.get("format") == MARK
    marked = MARK.encode() in (folder / CONFIG).read_bytes()
    return marked or bool(checkpoint_steps(folder) and (folder / "vocabulary.json").exists())


def _unlisted(folder: epath.Path) -> set[str]:
    config = _json(folder / CONFIG)
    task = config.get("task")
    # With a damaged config, the task is told by the data that it keeps.
    if not config and (folder / "held_out.npz").exists():
        task = "decipher"
    elif not config:
        task = "style_transfer" if (folder / "data/sentiment.dev.0").exists() else "generate"
    patterns = [_OF_ANY_RUN, _OF_A_TASK.get(task or "", "")]
    names = {f"data/reference{number}.{style}" for style in "01" for number in _references(config)}
    if config.get("settings", {}).get("dataset") == "oracle":
        names.add("oracle.npz")
    if curves := _json(folder / "sweep/sweep.json").get("curves"):
        patterns.append(_OF_A_SWEEP)
        names |= {f"sweep/samples-{x}-{point[x]}.txt" for x in curves for point in curves[x]}
    pretrains = task == "generate" and config.get("method") not in ("mle", "vae")
    if pretrains and is_run(folder / "pretrained"):
        names.add("pretrained/")
    present = (name for place in _PLACES for name in storage.matching(folder, place))
    return names | {name for name in present if re.fullmatch("|".join(patterns), name)}


def _references(config: dict[str, Any]) -> range:
    return range(config.get("facts", {}).get("references", 0))


def listed(folder: epath.Path) -> set[str]:
    if (names := _json(folder / _LIST).get("files")) is None:
        return _unlisted(folder) if is_run(folder) else set()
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
