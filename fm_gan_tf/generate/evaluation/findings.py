"""The part of a comparison that says which curve lies above which, and where."""

import itertools
import operator
from collections.abc import Mapping, Sequence

from fm_gan_tf.generate.evaluation import display
from fm_gan_tf.messages import format_table
from fm_gan_tf.metrics import curves
from fm_gan_tf.metrics.curves import Curve, Estimate, Plane

# Each of these weighs quality and diversity together, so a curve has a best point.
_CHOOSE_BEST = {"fmd": min, "frechet_distance": min, "mauve": max}


def best_points(systems: Mapping[str, Sequence[display.Point]]) -> str:
    """A table of each curve at its best, or nothing if no such metric was measured."""
    measured = {name: points for name, points in systems.items() if len(points) > 1}
    metrics = []
    for metric in _CHOOSE_BEST:
        if any(metric in points[0] for points in measured.values()):
            metrics.append(metric)
    if not metrics:
        return ""
    table = [["at its best", *map(display.label, metrics)]]
    for name, points in measured.items():
        table.append([name, *(_best_cell(points, metric) for metric in metrics)])
    return format_table(table)


def _best_cell(points: Sequence[display.Point], metric: str) -> str:
    points = [point for point in points if metric in point]
    if not points:
        return ""
    best = _CHOOSE_BEST[metric](points, key=operator.itemgetter(metric))
    return display.at_its_knob(f"{best[metric]:.4f}", best)


def in_plane(systems: Mapping[str, Curve], plane: Plane) -> str:
    """Nothing, if every system is a single point."""
    lines = {name: curve for name, curve in systems.items() if not curve.is_point}
    points = {name: curve for name, curve in systems.items() if curve.is_point}
    if not lines:
        return ""
    better = "higher" if plane.higher_quality_is_better else "lower"
    report = [
        f"{display.label(plane.quality)} ({better} is better) against "
        f"{display.label(plane.diversity)}, with 95% bootstrap intervals",
        _areas(lines, plane),
    ]
    for first, second in itertools.combinations(lines, 2):
        findings = {1: f"{first} is better", -1: f"{second} is better", 0: "unclear"}
        stretches = []
        for start, end, winner in curves.dominance(lines[first], lines[second], plane):
            stretches.append(f"{findings[winner]} from {start:.3f} to {end:.3f}")
        report.append(f"{first} and {second}: {'; '.join(stretches) or 'no range in common'}")
    for line, point in itertools.product(lines, points):
        lead = curves.lead_over_point(lines[line], points[point], plane)
        place = f"{line} and {point}, at {points[point].diversity[0, 0]:.3f}"
        report.append(f"{place}: {_lead_in_words(lead, line, point)}")
    return "\n".join(report)


def _areas(lines: Mapping[str, Curve], plane: Plane) -> str:
    shared = curves.common_range(list(lines.values()))
    if shared is None:
        diversity = display.label(plane.diversity)
        return f"The curves have no range of {diversity} in common, so there are no areas."
    low, high = shared
    table = [[f"from {low:.3f} to {high:.3f}", "area", f"mean {display.label(plane.quality)}"]]
    for name, curve in lines.items():
        area = curve.area(low, high)
        mean = Estimate(*(value / (high - low) for value in area))
        table.append([name, display.interval(area), display.interval(mean)])
    return format_table(table)


def _lead_in_words(lead: Estimate | None, line: str, point: str) -> str:
    if lead is None:
        return "outside the curve's range"
    if lead.low > 0:
        finding = f"{line} is better"
    elif lead.high < 0:
        finding = f"{point} is better"
    else:
        finding = "unclear"
    return f"{finding}; the curve leads by {display.interval(lead, '+.4f')}"
