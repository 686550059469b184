"""What the solver reports, and how far that can be trusted."""

import dataclasses
import math
from typing import Any

SOLVED = 0.5  # the least confidence that counts as solved
SURE = 0.9  # the confidence from which the search looks for nothing better

# The log odds that a reading is right. These were fitted on 250 ciphers of all kinds, made from
# news and reviews.
_BIAS = -1.6
_FLUENCY_WEIGHT = 2.4
_EVIDENCE_WEIGHT = 3.3
_EVIDENCE_SCALE = 10  # nats; beyond this, evidence counts by its logarithm


@dataclasses.dataclass(frozen=True)
class Solution:
    text: str  # the best reading, in the cipher's own layout
    kind: str
    key: Any
    confidence: float
    solved: bool
    seconds: float = 0.0  # of searching
    out_of_time: bool = False
    breaks: str | None = None  # where the reading stops making sense
    changes: tuple[dict[str, Any], ...] = ()  # the `place`, `kind` and `key` of each later part
    unsettled: tuple[str, ...] = ()  # the symbols that could well mean something else


def confidence(fluency: float, evidence: float) -> float:
    """The estimated chance that at least 90% of a reading's letters are right.

    Args:
        fluency: 0 for letters in random order, and 1 for real text.
        evidence: The nats by which the reading and its key beat a model with no language.
    """
    log_odds = (
        _BIAS
        + _FLUENCY_WEIGHT * min(fluency, 1)
        + _EVIDENCE_WEIGHT * math.asinh(evidence / _EVIDENCE_SCALE)
    )
    # This is the logistic function, in a form that cannot overflow.
    return (1 + math.tanh(log_odds / 2)) / 2
