"""The settings that earlier decipher runs lack, with the values that their code used."""

from typing import Any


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
    on_windows = settings.get("generator") == "ciphergan" and settings.get("critic") == "windows"
    if config["method"] == "fm_gan" and on_windows:
        settings["plan"] = "smooth"
