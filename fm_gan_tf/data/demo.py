"""A small grammar of remarks about places, in a sour style (0) and a sweet one (1)."""

import numpy as np

_WORDS = {
    "place": ("cafe", "hotel", "market", "museum", "garden", "bakery", "library", "theatre"),
    "thing": ("coffee", "bread", "music", "view", "service", "soup", "entrance", "lighting"),
    "person": ("we", "i", "my sister", "our friends", "the children", "my neighbour"),
    "time": ("today", "last night", "on sunday", "this morning", "in june"),
}
_STYLED_WORDS = (
    {
        "quality": ("awful", "dull", "poor", "dreadful", "tiresome"),
        "felt": ("hated", "disliked", "regretted"),
    },
    {
        "quality": ("lovely", "superb", "good", "charming", "delightful"),
        "felt": ("loved", "enjoyed", "admired"),
    },
)
_PATTERNS = (
    "the {thing} at the {place} was {quality} {time} .",
    "{person} {felt} the {thing} at this {place} .",
    "{person} found the {place} {quality} {time} .",
    "{time} {person} {felt} the {quality} {thing} .",
    "this {place} is {quality} , and {person} {felt} its {thing} !",
)


def sentences(count: int, style: int | None, seed: int) -> list[str]:
    """Random sentences of one style, or of both if `style` is None."""
    rng = np.random.RandomState(seed)  # NumPy keeps this stream the same in every version.
    lines = []
    for _ in range(count):
        line_style = rng.randint(2) if style is None else style
        words = _WORDS | _STYLED_WORDS[line_style]
        chosen = {slot: options[rng.randint(len(options))] for slot, options in words.items()}
        pattern = _PATTERNS[rng.randint(len(_PATTERNS))]
        lines.append(pattern.format(**chosen))
    return lines
