"""Quality-diversity curves: their areas, and where one lies above another."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fm_gan_tf.metrics.text_scores import Scores

_RESAMPLES = 400
_GRID = 101


@dataclasses.dataclass(frozen=True)
class Plane:
    """Two metrics to set against each other. A lower `diversity` metric is always better."""

    quality: str
    diversity: str
    higher_quality_is_better: bool

    def holds(self, scores: Scores) -> bool:
        return {self.quality, self.diversity} <= {*scores.by_sentence, *scores.overall}


class Estimate(NamedTuple):
    """A value and its 95% bootstrap interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: np.ndarray) -> Self:
        return cls(float(draws[0]), *np.percentile(draws[1:], [2.5, 97.5]).tolist())


def _resampled(scores: Scores, plane: Plane, rng: np.random.Generator) -> np.ndarray:
    """[2, 1 + resamples]: diversity and quality as measured, then for resampled sentences."""
    summary, seed, draws = scores.summary(), rng.integers(2**32), []
    for name in (plane.diversity, plane.quality):
        each = scores.by_sentence.get(name, np.array([summary[name]]))
        picker = np.random.default_rng(seed)  # the same sentences for both metrics
        means = [each[picker.integers(len(each), size=len(each))].mean() for _ in range(_RESAMPLES)]
        draws.append([summary[name], *means])
    return np.array(draws)


@dataclasses.dataclass(frozen=True)
class Curve:
    """Points joined in order of diversity. Row 0 is as measured; the others are resampled."""

    diversity: np.ndarray  # [1 + resamples, points]
    quality: np.ndarray

    @classmethod
    def of(cls, points: Sequence[Scores], plane: Plane, rng: np.random.Generator) -> Self:
        diversity, quality = np.stack([_resampled(point, plane, rng) for point in points], -1)
        order = np.argsort(diversity)
        return cls(*(np.take_along_axis(x, order, -1) for x in (diversity, quality)))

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
    lead = (first.at(grid) - second.at(grid)) * (1 if plane.higher_quality_is_better else -1)
    low, high = np.percentile(lead[1:], [2.5, 97.5], axis=0)
    winners = (low > 0).astype(int) - (high < 0)
    edges = [0, *(np.flatnonzero(np.diff(winners)) + 1), _GRID - 1]
    return [
        (float(grid[start]), float(grid[end]), int(winners[start]))
        for start, end in itertools.pairwise(edges)
        if end > start
    ]


def lead_over_point(curve: Curve, point: Curve, plane: Plane) -> Estimate | None:
    """How much better the curve's quality is at the point's diversity, if it reaches there."""
    if not curve.diversity[0, 0] <= point.diversity[0, 0] <= curve.diversity[0, -1]:
        return None
    lead = (curve.at(point.diversity) - point.quality)[:, 0]
    return Estimate.of(lead if plane.higher_quality_is_better else -lead)


def crossing(settings: Sequence[float], values: Sequence[float], target: float) -> float | None:
    """The highest setting, interpolated, at which the values pass through `target`."""
    for (x1, y1), (x0, y0) in itertools.pairwise(sorted(zip(settings, values, strict=True))[::-1]):
        if min(y0, y1) <= target <= max(y0, y1) and y0 != y1:
            return x0 + (x1 - x0) * (target - y0) / (y1 - y0)
    return None
