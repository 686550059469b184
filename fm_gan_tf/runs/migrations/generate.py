"""The settings that earlier generate runs lack, with the values that their code used."""

from typing import Any


def to_format_2(config: dict[str, Any]) -> None:
    config["settings"].setdefault("generator", "lstm")


def to_format_3(config: dict[str, Any]) -> None:
    settings = config["settings"]
    is_gan = "critic_warmup_steps" in settings
    if is_gan and "rate_falls" not in settings:
        _fill_in_gan(config["method"], settings)


def _fill_in_gan(method: str, settings: dict[str, Any]) -> None:
    settings["rate_falls"] = False
    settings.pop("length_neutral", None)
    if "relaxation" in settings:
        settings["history"] = 0
        settings["start_weight"] = 0.0
        settings["train_temperature"] = 1.0
    if method == "fm_gan":
        settings["debiased"] = settings["relaxation"] == "reinforce"
    if method == "seqgan":
        settings["filters"] = 0
