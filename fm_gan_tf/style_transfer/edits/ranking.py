"""Judges each candidate as a whole sentence: which is best, and how likely it is to be good."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import scipy.special

from fm_gan_tf.style_transfer.edits.edit import Edit
from fm_gan_tf.style_transfer.edits.evidence import Evidence, Groups


class Found(NamedTuple):
    edits: tuple[Edit, ...]
    confidence: float  # The probability that the result is a good rewrite.
    had_style: bool = True  # Whether the sentence had the source's style to begin with.


@dataclasses.dataclass(frozen=True)
class Ranking:
    """Its weights go by the names in `Evidence`."""

    confidence: Mapping[str, float]  # These give the log odds of being good.
    intercept: float
    preference: Mapping[str, float]  # These order the rewrites of one sentence.
    preference_for_style: Mapping[str, float]  # These add to that, the more at a higher strength.
    least_confidence: Sequence[Sequence[float]]  # Pairs of a strength and the bar that it sets.
    least_preference: float = -np.inf
    search: Mapping[str, float] = dataclasses.field(default_factory=dict)  # Changes to `Weights`.

    def __call__(self, groups: Groups, evidence: Evidence, strength: float) -> list[list[Found]]:
        """Each sentence's rewrites that are good enough, the best first."""
        confidence = scipy.special.expit(self.intercept + _weighed(evidence, self.confidence))
        preference = _weighed(evidence, self.preference)
        preference += (2 * strength) ** 2 * _weighed(evidence, self.preference_for_style)
        strengths, bars = zip(*self.least_confidence, strict=True)
        passes = confidence >= np.interp(strength, strengths, bars)
        passes &= preference > self.least_preference
        ranked = []
        first = 0
        for group in groups:
            rewrites = [row for row in range(first + 1, first + len(group)) if passes[row]]
            rewrites.sort(key=lambda row: -preference[row])
            ranked.append([Found(group[n - first].edits, float(confidence[n])) for n in rewrites])
            first += len(group)
        return ranked


def _weighed(evidence: Evidence, weights: Mapping[str, float]) -> np.ndarray:
    total = np.zeros(len(evidence["merit"]))
    for name, weight in weights.items():
        total += weight * evidence[name]
    return total


# A logistic regression on 921 model-labelled rewrites of Yelp's dev text: is it a whole,
# consistent sentence in the target style?
_CONFIDENCE = {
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
# Among one sentence's rewrites, closeness and fluency count for more.
_PREFERENCE = _CONFIDENCE | {"merit": 0.3, "removed": -0.49, "nats": -3.69, "edited": -0.48}
RANKING = Ranking(
    confidence=_CONFIDENCE,
    intercept=3.19,
    preference=_PREFERENCE,
    preference_for_style={"doubt": -0.5, "remnant": -0.1},
    least_confidence=[(0.25, 0.5), (0.5, 0.2), (1.0, 0.0)],
)
