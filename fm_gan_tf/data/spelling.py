"""Makes a word one word, however it was typed."""

import unicodedata

CURLY_APOSTROPHE = "\N{RIGHT SINGLE QUOTATION MARK}"


def normalise(line: str) -> str:
    """Composes accents."""
    return unicodedata.normalize("NFC", line)


def straighten(line: str) -> str:
    """Phones and word processors curl apostrophes, and other programs do not."""
    return line.replace(CURLY_APOSTROPHE, "'").replace("\N{LEFT SINGLE QUOTATION MARK}", "'")


def straighten_quotes(line: str) -> str:
    """Double quotes too. A model may learn which way they face, but a score must not count it."""
    return straighten(line).replace("“", '"').replace("”", '"')
