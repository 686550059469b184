"""The settings that earlier style runs lack, with the values that their code used."""

from typing import Any


def to_format_2(config: dict[str, Any]) -> None:
    settings = config["settings"]
    settings.pop("architecture", None)
    settings.setdefault("edit_search", False)
    settings.setdefault("feedback_gradient", True)
    settings.setdefault("likelihood_scale", "token")
    settings.setdefault("pretrain_learning_rate", None)
    settings.setdefault("pretrain_steps", 0)
    settings.setdefault("shared_extractor", False)


def to_format_3(config: dict[str, Any]) -> None:
    if config["method"] == "fm_gan":
        config["settings"].setdefault("debiased", False)
