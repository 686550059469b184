"""How earlier formats stored the reading and splitting of text, in any task."""

from typing import Any


def to_format_2(config: dict[str, Any]) -> None:
    settings = config["settings"]
    if "encoding" in settings:  # The run may be from before tables were read.
        settings.setdefault("whole_lines", True)
    if settings.get("tokenizer") == "words_v1":
        settings["tokenizer"] = "words"
    tokenizer = config.get("facts", {}).get("tokenizer", {})
    if tokenizer.get("rule") == "words_v1":
        tokenizer["rule"] = "words"


def to_format_3(config: dict[str, Any]) -> None:
    """Books were split unasked then, and curly apostrophes kept. Neither needs converting.

    A run resumes on its own copy of its text, and looks a word up as typed before straightening it.
    """
    if "encoding" in config["settings"]:
        config["settings"].setdefault("split_sentences", False)
