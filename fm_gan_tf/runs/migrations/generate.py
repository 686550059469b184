"""The settings that earlier generate runs lack, with the values that their code used."""

from typing import Any

# In format 1 these were flags, and SeqGAN was rl_gan with all of them off.
_SWITCHES_OF_RL_GAN = ("step_rewards", "learned_baseline", "critic_from_generator")


def to_format_2(config: dict[str, Any]) -> None:
    settings = config["settings"]
    settings.setdefault("generator", "lstm")
    if "learned_baseline" in settings:  # A baseline was either learned or left out.
        settings["subtracts_baseline"] = settings["learned_baseline"]


def to_format_3(config: dict[str, Any]) -> None:
    settings = config["settings"]
    is_gan = "critic_warmup_steps" in settings
    if is_gan and "rate_falls" not in settings:
        _fill_in_gan(config["method"], settings)
    if "solver" in settings:
        _name_the_solver(settings)
        settings["distance_format"] = 2
    if config["method"] == "seqgan" and any(settings[name] for name in _SWITCHES_OF_RL_GAN):
        config["method"] = "rl_gan"


def _name_the_solver(settings: dict[str, Any]) -> None:
    """What was called IPOT with one iteration is Sinkhorn's algorithm, with the plan held fixed.

    What was called Sinkhorn had a gradient through its passes.
    """
    settings["gradient_through_sinkhorn"] = settings["solver"] == "sinkhorn"
    if settings["solver"] == "ipot" and settings["ipot_iterations"] == 1:
        settings["solver"] = "sinkhorn"
        settings["ipot_iterations"] = settings["ipot_inner_iterations"]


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
