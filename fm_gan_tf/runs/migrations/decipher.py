"""The settings that earlier decipher runs lack, with the values that their code used."""

from typing import Any

_READS_WELL = 0.8  # An accuracy.


def to_format_2(config: dict[str, Any]) -> None:
    settings = config["settings"]
    settings.setdefault("clip_norm", 0.0)
    settings.setdefault("debiased", False)
    settings.setdefault("train_blocks", False)
    architecture = settings.pop("architecture", None)
    if architecture:
        settings.setdefault("generator", architecture)
        settings.setdefault("critic", "windows" if architecture == "table" else "ciphergan")


def to_format_3(config: dict[str, Any]) -> None:
    settings = config["settings"]
    on_windows = settings.get("critic") == "windows" or settings.get("window_length")
    if config["method"] == "fm_gan" and settings.get("generator") == "ciphergan" and on_windows:
        settings["plan"] = "smooth"


def verdict(metrics: dict[str, Any]) -> bool:
    """Whether a run is solved. Before format 3, one with a known answer stored only its score."""
    return metrics.get("solved", metrics.get("accuracy", 0) > _READS_WELL)
