"""Judges each candidate as a whole sentence: which is best, and how likely it is to be good."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from fm_gan_tf.style_transfer.edits.edit import Edit
from fm_gan_tf.style_transfer.edits.evidence import Evidence, Groups

Terms = Mapping[str, float]  # The weight of each name in `Evidence`.

# Real text shows nothing of what becomes of a contrast when one side of it is turned, as in "the
# patio is lovely, but the food is great". The search cannot mend it, so it is usually spoilt.
CHANCE_OF_A_CONTRAST = 0.25
# Words that lean a little to the source's style are mostly its usual topics, which any style may
# speak of. These log odds are allowed for that.
_ODDS_OF_A_TOPIC = 2.0
_TINY = 1e-12


class Found(NamedTuple):
    edits: tuple[Edit, ...]
    confidence: float  # The probability that the result is a good rewrite.
    had_style: bool = True  # Whether the sentence had the source's style to begin with.


@dataclasses.dataclass(frozen=True)
class Ranking:
    """A run's way of judging. It is plain data, which the run stores."""

    # The log odds of each thing that a good rewrite needs. Their chances multiply.
    needs: Sequence[Terms]
    # These order the rewrites of one sentence. They may weigh `log_confidence` too.
    preference: Terms
    preference_for_style: Terms  # These add to that, the more at a higher strength.
    bars: Sequence[Sequence[float]]  # Pairs of a strength and the confidence that it asks for.
    # The log odds that it is a whole sentence, if `needs` does not cover that.
    wholeness: Terms | None = None
    # The log odds that the words left alone suit the target style. Odds below even count against.
    rest: Terms = dataclasses.field(default_factory=dict)
    # Whether a runner-up may take the place of a best rewrite that misses the bar.
    falls_back: bool = False
    least_preference: float | None = None
    search: Mapping[str, float] = dataclasses.field(default_factory=dict)  # Changes to `Weights`.

    def __call__(self, groups: Groups, evidence: Evidence, strength: float) -> list[list[Found]]:
        """Each sentence's rewrites that are good enough, the best first."""
        evidence = evidence | {"log_confidence": self._log_confidence(evidence)}
        confidence = np.exp(evidence["log_confidence"])
        preference = weighed(evidence, self.preference)
        preference += (2 * strength) ** 2 * weighed(evidence, self.preference_for_style)
        bar = bar_at(strength, self.bars)
        ranked = []
        first = 0
        for group in groups:
            rows = slice(first, first + len(group))
            first += len(group)
            found = []
            for number in np.argsort(-preference[rows], kind="stable"):
                candidate = group[number]
                if candidate.edits and self._is_preferred(preference[rows][number]):
                    chance = CHANCE_OF_A_CONTRAST if candidate.turns_a_contrast else 1
                    found.append(Found(candidate.edits, chance * float(confidence[rows][number])))
            # Of many poor rewrites, some one usually passes by chance.
            if found and found[0].confidence < bar and not self.falls_back:
                found = []
            ranked.append([each for each in found if each.confidence >= bar])
        return ranked

    def _log_confidence(self, evidence: Evidence) -> np.ndarray:
        logs = [log_expit(weighed(evidence, terms)) for terms in self.needs]
        if self.wholeness is not None:
            # The source is whole, however strange to the models. New words fit in its place at
            # least as often as they share the old words' neighbours, on the left and on the right.
            by_models = expit(weighed(evidence, self.wholeness))
            logs.append(np.log(np.clip(by_models, evidence["likeness"] ** 2 + _TINY, 1)))
        by_rest = log_expit(weighed(evidence, self.rest) + _ODDS_OF_A_TOPIC)
        logs.append(np.minimum(by_rest - log_expit(_ODDS_OF_A_TOPIC), 0))
        return np.sum(logs, 0)

    def _is_preferred(self, preference: float) -> bool:
        return self.least_preference is None or preference > self.least_preference


def bar_at(strength: float, bars: Sequence[Sequence[float]]) -> float:
    strengths, confidences = zip(*bars, strict=True)
    return float(np.interp(strength, strengths, confidences))


def weighed(evidence: Evidence, terms: Terms) -> np.ndarray:
    total = np.zeros(len(evidence["constant"]))
    for name, weight in terms.items():
        total += weight * evidence[name]
    return total
