"""What the earlier runs of --method=translate lack."""

from typing import Any


def upgrade_vocabulary(stored: dict[str, Any]) -> dict[str, Any]:
    """The content of `vocabulary.json`. Format 2 had one tokenizer for both languages."""
    if "tokenizer" not in stored:
        return stored
    splitter = {"tokenizer": stored["tokenizer"], "unspaced": False}
    return {
        "plain": stored["plain"],
        "cipher": stored["cipher"],
        "plain_splitter": splitter,
        "cipher_splitter": splitter,
        "openers": stored["cipher"]["tokens"],  # Its text is gone, so any word may be one.
        "lists_numbers": True,
    }
