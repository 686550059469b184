"""Turns a run of format 1 into one of today's format. Nothing else knows of earlier formats.

It changes nothing on disk, so a read-only run opens too. Training stores the result.
"""

import re
from typing import Any

import numpy as np
from etils import epath

from fm_gan_tf import storage
from fm_gan_tf.data.sentences import Sentences
from fm_gan_tf.metrics.fluency import counts_to_judge_by

FORMAT_VERSION = 2

# Settings that a run of format 1 may lack, with the values that its code used.
_UNSTORED: dict[str, dict[str, Any]] = {
    "decipher": {"clip_norm": 0.0, "debiased": False, "train_blocks": False},
    "generate": {"generator": "lstm"},
    "style_transfer": {
        "edit_search": False,
        "feedback_gradient": True,
        "likelihood_scale": "token",
        "pretrain_learning_rate": None,
        "pretrain_steps": 0,
        "shared_extractor": False,
    },
}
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


def _fill_in_gan(method: str, settings: dict[str, Any]) -> None:
    if "critic_warmup_steps" not in settings or "rate_falls" in settings:
        return
    settings["rate_falls"] = False
    settings.pop("length_neutral", None)
    if "relaxation" in settings:
        settings |= {"history": 0, "start_weight": 0.0, "train_temperature": 1.0}
    if method == "fm_gan":
        settings["debiased"] = settings["relaxation"] == "reinforce"
    if method == "seqgan":
        settings["filters"] = 0


def upgrade_config(config: dict[str, Any]) -> None:
    if config["task"] == "generate":
        _fill_in_gan(config["method"], config["settings"])
    if (config["task"], config["method"]) == ("style_transfer", "fm_gan"):
        config["settings"].setdefault("debiased", False)
    if config["format_version"] == FORMAT_VERSION:
        return
    settings = _UNSTORED.get(config["task"], {}) | config["settings"]
    if (weight := settings.pop("fmd_weight", None)) is not None:
        settings.setdefault("adversarial_weight", weight)
    if architecture := settings.pop("architecture", None):
        settings.setdefault("generator", architecture)
        settings.setdefault("critic", "windows" if architecture == "table" else "ciphergan")
    if "encoding" in settings:  # it may be from before tables were read
        settings.setdefault("whole_lines", True)
    rules = ((settings, "tokenizer"), (config.get("facts", {}).get("tokenizer", {}), "rule"))
    for holder, name in rules:
        if holder.get(name) == "words_v1":
            holder[name] = "words"
    config.update(settings=settings, format_version=FORMAT_VERSION)


def upgrade_arrays(
    name: str, arrays: dict[str, np.ndarray], config: dict[str, Any]
) -> dict[str, np.ndarray]:
    if name != "held_out.npz":
        return arrays
    if "judged_plain" in arrays:
        names = ("judged_plain", "judged_cipher")
        plain, cipher = (Sentences(arrays[x], arrays[f"{x}_lengths"]) for x in names)
        arrays |= counts_to_judge_by(plain, cipher, config["facts"]["period"])
    return {"rare_share": np.array(0.0), **arrays}


def unlisted_files(folder: epath.Path) -> set[str]:
    """The files of a run that has no list of them, told by their names."""
    config = storage.json_in(folder / "config.json")
    task = config.get("task")
    # With a damaged config, the task is told by the data that it keeps.
    if not config and (folder / "held_out.npz").exists():
        task = "decipher"
    elif not config:
        task = "style_transfer" if (folder / "data/sentiment.dev.0").exists() else "generate"
    patterns = [_OF_ANY_RUN, _OF_A_TASK.get(task or "", "")]
    references = range(config.get("facts", {}).get("references", 0))
    names = {f"data/reference{number}.{style}" for style in "01" for number in references}
    if task == "decipher" and config.get("format_version", 1) > 1:
        patterns.append(r"training_data\.npz")
    if config.get("settings", {}).get("dataset") == "oracle":
        names.add("oracle.npz")
    if curves := storage.json_in(folder / "sweep/sweep.json").get("curves"):
        patterns.append(_OF_A_SWEEP)
        names |= {f"sweep/samples-{x}-{point[x]}.txt" for x in curves for point in curves[x]}
    pretrains = task == "generate" and config.get("method") not in ("mle", "vae")
    if pretrains and (folder / "pretrained/config.json").exists():
        names.add("pretrained/")
    present = (name for place in _PLACES for name in storage.matching(folder, place))
    return names | {name for name in present if re.fullmatch("|".join(patterns), name)}
