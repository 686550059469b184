"""Tells the files of a run that has no list of them by their names."""

import re
from typing import Any

from etils import epath

from fm_gan_tf import storage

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


def unlisted_files(folder: epath.Path) -> set[str]:
    config = storage.json_in(folder / "config.json")
    task = _task_of(folder, config)
    patterns = [_OF_ANY_RUN, _OF_A_TASK.get(task, "")]
    names = set()
    for number in range(config.get("facts", {}).get("references", 0)):
        names |= {f"data/reference{number}.0", f"data/reference{number}.1"}
    if task == "decipher" and config.get("format_version", 1) > 1:
        patterns.append(r"training_data\.npz")
    if config.get("settings", {}).get("dataset") == "oracle":
        names.add("oracle.npz")
    curves = storage.json_in(folder / "sweep/sweep.json").get("curves", {})
    for swept, points in curves.items():
        patterns.append(_OF_A_SWEEP)
        names |= {f"sweep/samples-{swept}-{point[swept]}.txt" for point in points}
    pretrains = task == "generate" and config.get("method") not in ("mle", "vae")
    if pretrains and (folder / "pretrained/config.json").exists():
        names.add("pretrained/")
    for place in _PLACES:
        for name in storage.matching(folder, place):
            if re.fullmatch("|".join(patterns), name):
                names.add(name)
    return names


def _task_of(folder: epath.Path, config: dict[str, Any]) -> str:
    """If the config is damaged, the task is told by the data that the run keeps."""
    if config:
        return config.get("task", "")
    if (folder / "held_out.npz").exists():
        return "decipher"
    if (folder / "data/sentiment.dev.0").exists():
        return "style_transfer"
    return "generate"
