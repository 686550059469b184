"""What the solver reports, and how far that can be trusted."""

import dataclasses
import math
from typing import Any

SOLVED = 0.5  # the least confidence that counts as solved
_WEIGHTS = (-1.6, 2.4, 3.3)  # fitted on 250 ciphers of all kinds, made from news and reviews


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
    constant, by_fluency, by_evidence = _WEIGHTS
    odds = constant + by_fluency * min(fluency, 1) + by_evidence * math.asinh(evidence / 10)
    return (1 + math.tanh(odds / 2)) / 2
