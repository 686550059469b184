"""Tables and plots of generators' scores."""

from collections.abc import Mapping, Sequence
from typing import Any

from fm_gan_tf.generate.evaluation.config import REAL
from fm_gan_tf.generate.evaluation.sweep_files import KNOBS
from fm_gan_tf.messages import format_table
from fm_gan_tf.metrics.curves import Estimate, Plane
from fm_gan_tf.reports.figures import literal_legend, new_figure, to_png

Point = Mapping[str, float]
_COLUMNS = {
    "bleu_4": ".3f",
    "self_bleu_4": ".3f",
    "lm_score": ".3f",
    "reverse_lm_score": ".3f",
    "fmd": ".4f",
    "frechet_distance": ".4f",
    "mauve": ".3f",
    "nll_oracle": ".3f",
    "nll_test": ".3f",
    "copied_or_nearly": ".1%",
    "mean_length": ".1f",
    "num_samples": ",",
    "num_references": ",",
}
_LABELS = {
    "lm_score": "LM score",
    "reverse_lm_score": "Reverse LM score",
    "frechet_distance": "Fréchet distance",
    "fmd": "FMD",
    "mauve": "MAUVE",
    "nll_oracle": "NLL under the oracle",
    "nll_test": "NLL of test text",
}
_MARKERS = "sD^vP<>Xph"
_MOST_LABELLED = 3  # With more curves than this, labels on their points would overlap.


def planes(bleu_orders: Sequence[int]) -> dict[str, Plane]:
    """Those of Caccia et al.'s Figures 4, 5 and 3, and coverage at each level of fluency."""
    by_name = {}
    for n in bleu_orders:
        by_name[f"bleu_{n}"] = Plane(f"bleu_{n}", f"self_bleu_{n}", higher_quality_is_better=True)
    by_name["lm"] = Plane("lm_score", "reverse_lm_score", higher_quality_is_better=False)
    by_name["oracle"] = Plane("nll_oracle", "nll_test", higher_quality_is_better=False)
    by_name["coverage"] = Plane("frechet_distance", "lm_score", higher_quality_is_better=False)
    return by_name


def knob_value(point: Point) -> float | None:
    """The temperature, top-p or scale of z that a point of a sweep was drawn at."""
    for knob in KNOBS:
        if knob in point:
            return point[knob]
    return None


def at_its_knob(text: str, point: Point) -> str:
    value = knob_value(point)
    return text if value is None else f"{text} at {value:g}"


def label(metric: str) -> str:
    return _LABELS.get(metric) or metric.replace("self_", "Self-").replace("bleu_", "BLEU-")


def interval(estimate: Estimate, style: str = ".4f") -> str:
    if estimate.low == estimate.high:
        return format(estimate.value, style)
    return f"{estimate.value:{style}} [{estimate.low:{style}}, {estimate.high:{style}}]"


def score_table(rows: Mapping[str, Point], heading: str) -> str:
    shown = [name for name in _COLUMNS if any(name in row for row in rows.values())]
    table = [[heading, *(name.removeprefix("num_") for name in shown)]]
    for system, row in rows.items():
        cells = [_cell(row, name) for name in shown]
        table.append([system, *cells])
    return format_table(table)


def _cell(row: Point, name: str) -> str:
    if name not in row:
        return ""
    if f"{name}_low" in row:
        return interval(Estimate.among(row, name), _COLUMNS[name])
    return format(row[name], _COLUMNS[name])


def plot(systems: Mapping[str, Sequence[Point]], plane: Plane) -> bytes:
    """A curve for each system. As in the paper, a larger dot marks temperature 1."""
    figure = new_figure(7.5, 4.6)
    axes = figure.subplots()
    lines = {}
    for number, (name, points) in enumerate(systems.items()):
        points = [point for point in points if plane.quality in point and plane.diversity in point]
        if not points:
            continue
        x = [point[plane.diversity] for point in points]
        y = [point[plane.quality] for point in points]
        if name == REAL:
            (lines[name],) = axes.plot(x, y, "k*", markersize=13, zorder=3)
        elif len(points) == 1:
            (lines[name],) = axes.plot(x, y, _MARKERS[number % len(_MARKERS)], markersize=7)
        else:
            (lines[name],) = axes.plot(x, y, "o-", markersize=3)
        _mark_knobs(axes, lines[name], points, with_labels=len(systems) <= _MOST_LABELLED)
    better = "higher" if plane.higher_quality_is_better else "lower"
    virtue = "fluent" if plane.diversity == "lm_score" else "diverse"
    axes.set_xlabel(f"{label(plane.diversity)} (lower is more {virtue})")
    axes.set_ylabel(f"{label(plane.quality)} ({better} is better)")
    axes.grid(alpha=0.3)
    literal_legend(figure, list(lines.values()), list(lines))
    return to_png(figure)


def _mark_knobs(axes: Any, line: Any, points: Sequence[Point], with_labels: bool) -> None:
    for point, place in zip(points, line.get_xydata(), strict=True):
        value = knob_value(point)
        if value == 1:
            axes.plot(*place, "o", color=line.get_color(), markersize=8)
        if value is not None and with_labels:
            axes.annotate(f"{value:g}", place, (5, -11), textcoords="offset points", fontsize=8)
