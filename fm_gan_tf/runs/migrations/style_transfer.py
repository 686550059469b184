"""The settings that earlier style runs lack, with the values that their code used."""

from typing import Any

# Format 2 did not store --architecture=autoencoder, but only what that flag chose.
_OF_THE_AUTOENCODER = {
    "attention": False,
    "encoder_style": True,
    "marker_noise": 0,
    "marker_threshold": 2,
    "word_noise": 0,
    "back_translation_weight": 0,
    "likelihood_scale": "sentence",
}
_OF_ITS_CRITICS = {"shared_extractor": True, "feedback_gradient": False}

# With no language model to reject its bolder edits, the search made fewer of them. It kept those
# that raised its own score, and its confidence was only the probability of the target style.
_RANKING_WITHOUT_MODEL = {
    "search": {
        "style": 1.3,
        "fluency": 0.45,
        "insertion": -2.5,
        "removed_content": -0.5,
        "faint_share": 1.2,
    },
    "needs": [{"style_odds": 1.0}],
    "preference": {"score_gain": 1.0},
    "preference_for_style": {},
    "least_preference": 0.0,
    "bars": [(0.0, 0.0)],
    "falls_back": True,
}

# With one, every run had the same confidence: a regression on model-labelled rewrites of Yelp.
_CONFIDENCE = {
    "constant": 3.19,
    "merit": 0.1,
    "removed": 0.11,
    "added": -0.68,
    "length": -1.5,
    "nats": -0.39,
    "rarity": 0.1,
    "clash": -0.3,
    "edited": -0.18,
    "doubt": -0.32,
    "ratio_doubt": -0.12,
    "remnant": -0.15,
    "marker": 0.37,
}
_RANKING_WITH_MODEL = {
    "needs": [_CONFIDENCE],
    "preference": _CONFIDENCE | {"merit": 0.3, "removed": -0.49, "nats": -3.69, "edited": -0.48},
    "preference_for_style": {"doubt": -0.5, "remnant": -0.1},
    "bars": [(0.25, 0.5), (0.5, 0.2), (1.0, 0.0)],
    "falls_back": True,
}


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
    settings = config["settings"]
    if config["method"] == "fm_gan":
        settings.setdefault("debiased", False)
    settings.pop("clean_share", None)  # It acted only in training, so the weights need none of it.
    settings["architecture"] = "autoencoder" if _is_the_autoencoder(config) else None
    # These hold until the run is next trained or evaluated, which fits it a ranking of its own.
    config["facts"]["rankings"] = {
        "with_model": _RANKING_WITH_MODEL,
        "without_model": _RANKING_WITHOUT_MODEL,
    }


def _is_the_autoencoder(config: dict[str, Any]) -> bool:
    """A run that mixed it with markers goes on by its method's usual recipe, which has them."""
    expected = _OF_THE_AUTOENCODER
    if config["method"] != "mle":
        expected = _OF_THE_AUTOENCODER | _OF_ITS_CRITICS
    return all(config["settings"][name] == value for name, value in expected.items())
