"""Quality-diversity curves: their areas, and where one lies above another."""

import dataclasses
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from fm_gan_tf.metrics.text_scores import Scores

_RESAMPLES = 400
_GRID = 101  # Two curves are compared at this many diversities.
_INTERVAL = (2.5, 97.5)  # percentiles
# Samples are one another's references in Self-BLEU, which resampling their scores leaves out. On
# captions and news, its spread between fresh sets of samples was up to 1.35 times the bootstrap's.
_WIDENING_OF_SELF_BLEU = 1.4


@dataclasses.dataclass(frozen=True)
class Plane:
    """Two metrics to set against each other. A lower `diversity` metric is always better."""

    quality: str
    diversity: str
    higher_quality_is_better: bool

    def holds(self, scores: Scores) -> bool:
        return {self.quality, self.diversity} <= {*scores.by_sentence, *scores.overall}

    def lead(self, quality: np.ndarray, other: np.ndarray) -> np.ndarray:
        """How much better `quality` is than the other."""
        return quality - other if self.higher_quality_is_better else other - quality


class Estimate(NamedTuple):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: np.ndarray) -> Self:
        """The first draw is the value as measured, and the others are the bootstrap's."""
        low, high = np.percentile(draws[1:], _INTERVAL)
        return cls(float(draws[0]), float(low), float(high))

    @classmethod
    def among(cls, scores: Mapping[str, float], name: str) -> Self:
        """As `named` stored it."""
        return cls(scores[name], scores[f"{name}_low"], scores[f"{name}_high"])

    def named(self, name: str) -> dict[str, float]:
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

    def minus(self, other: "Estimate") -> "Estimate":
        """For independent estimates. It goes by their upper ends, as a lower one may stop at 0."""
        gap = self.value - other.value
        margin = math.hypot(self.high - self.value, other.high - other.value)
        return Estimate(gap, gap - margin, gap + margin)


def _resampled(scores: Scores, metric: str, seed: int) -> np.ndarray:
    """[1 + resamples]: the metric as measured, and then for resampled sentences."""
    measured = scores.summary()[metric]
    if metric not in scores.by_sentence:
        return np.full(1 + _RESAMPLES, measured)
    values = scores.by_sentence[metric]
    rng = np.random.default_rng(seed)
    draws = [measured]
    for _ in range(_RESAMPLES):
        draws.append(values[rng.integers(len(values), size=len(values))].mean())
    if metric.startswith("self_bleu"):
        return measured + _WIDENING_OF_SELF_BLEU * (np.array(draws) - measured)
    return np.array(draws)


@dataclasses.dataclass(frozen=True)
class Curve:
    """Points joined in order of diversity. Row 0 is as measured; the others are resampled."""

    diversity: np.ndarray  # [1 + resamples, points]
    quality: np.ndarray

    @classmethod
    def of(cls, points: Sequence[Scores], plane: Plane, rng: np.random.Generator) -> Self:
        diversity = np.empty((1 + _RESAMPLES, len(points)))
        quality = np.empty_like(diversity)
        for column, point in enumerate(points):
            seed = int(rng.integers(2**32))  # Both metrics resample the same sentences.
            diversity[:, column] = _resampled(point, plane.diversity, seed)
            quality[:, column] = _resampled(point, plane.quality, seed)
        order = np.argsort(diversity)
        return cls(np.take_along_axis(diversity, order, -1), np.take_along_axis(quality, order, -1))

    @property
    def is_point(self) -> bool:
        return self.diversity.shape[1] == 1

    def at(self, diversity: np.ndarray) -> np.ndarray:
        """Quality [1 + resamples, n] at diversities [n] or [1 + resamples, n]."""
        asked = np.broadcast_to(diversity, (len(self.quality), diversity.shape[-1]))
        rows = zip(asked, self.diversity, self.quality, strict=True)
        return np.array([np.interp(*row) for row in rows])

    def area(self, low: float, high: float) -> Estimate:
        knots = np.unique(np.clip([low, high, *self.diversity[0]], low, high))
        return Estimate.of(np.trapezoid(self.at(knots), knots))


def common_range(curves: Sequence[Curve]) -> tuple[float, float] | None:
    low = max(curve.diversity[0, 0] for curve in curves)
    high = min(curve.diversity[0, -1] for curve in curves)
    return (float(low), float(high)) if low < high else None


def dominance(first: Curve, second: Curve, plane: Plane) -> list[tuple[float, float, int]]:
    """Stretches of diversity, each with 1 if `first` is better, -1 if `second`, 0 if unclear."""
    shared = common_range([first, second])
    if shared is None:
        return []
    grid = np.linspace(*shared, _GRID)
    lead = plane.lead(first.at(grid), second.at(grid))
    low, high = np.percentile(lead[1:], _INTERVAL, axis=0)
    winners = np.select([low > 0, high < 0], [1, -1], default=0)
    changes = np.flatnonzero(np.diff(winners)) + 1
    stretches = []
    for start, end in itertools.pairwise([0, *changes, _GRID - 1]):
        if end > start:
            stretches.append((float(grid[start]), float(grid[end]), int(winners[start])))
    return stretches


def lead_over_point(curve: Curve, point: Curve, plane: Plane) -> Estimate | None:
    """How much better the curve's quality is at the point's diversity, if it reaches there."""
    if not curve.diversity[0, 0] <= point.diversity[0, 0] <= curve.diversity[0, -1]:
        return None
    return Estimate.of(plane.lead(curve.at(point.diversity), point.quality)[:, 0])


def crossing(settings: Sequence[float], values: Sequence[float], target: float) -> float | None:
    """The highest setting, interpolated, at which the values pass through `target`."""
    highest_first = sorted(zip(settings, values, strict=True), reverse=True)
    for (x1, y1), (x0, y0) in itertools.pairwise(highest_first):
        if min(y0, y1) <= target <= max(y0, y1) and y0 != y1:
            return x0 + (x1 - x0) * (target - y0) / (y1 - y0)
    return None
