"""What each curve in TensorBoard means."""

import fnmatch
import functools

# The first pattern that fits a tag describes it.
_DESCRIPTIONS = {
    "loss/*": "The loss of this player, or of this term of its loss, on one training batch.",
    "gradient_norm/*": "The norm of this player's gradient, before clipping.",
    "gradient_share/*": "This term's share of the gradient, by norm, among its player's terms.",
    "learning_rate/*": "This player's step size.",
}


@functools.cache
def describe(tag: str) -> str | None:
    for pattern, description in _DESCRIPTIONS.items():
        if fnmatch.fnmatchcase(tag, pattern):
            return description
    return None
