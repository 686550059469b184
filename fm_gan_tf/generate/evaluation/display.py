"""Tables and plots of generators' scores."""

from collections.abc import Mapping, Sequence

from fm_gan_tf.generate.evaluation.config import REAL
from fm_gan_tf.messages import format_table
from fm_gan_tf.metrics.curves import Plane
from fm_gan_tf.reports.figures import literal_legend, new_figure, to_png

Point = Mapping[str, float]
_COLUMNS = {
    "bleu_4": ".3f",
    "self_bleu_4": ".3f",
    "lm_score": ".3f",
    "reverse_lm_score": ".3f",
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
    "mauve": "MAUVE",
    "nll_oracle": "NLL under the oracle",
    "nll_test": "NLL of test text",
}
_MARKERS = "sD^vP<>Xph"


def planes(bleu_orders: Sequence[int]) -> dict[str, Plane]:
    """Those of Caccia et al.'s Figures 4, 5 and 3, and coverage at each level of fluency."""
    return {f"bleu_{n}": Plane(f"bleu_{n}", f"self_bleu_{n}", True) for n in bleu_orders} | {
        "lm": Plane("lm_score", "reverse_lm_score", False),
        "oracle": Plane("nll_oracle", "nll_test", False),
        "coverage": Plane("frechet_distance", "lm_score", False),
    }


def knob_value(point: Point) -> float | None:
    """The temperature, top-p or scale of z that a point of a sweep was drawn at."""
    return point.get("temperature", point.get("latent_scale", point.get("top_p")))


def label(metric: str) -> str:
    return _LABELS.get(metric) or metric.replace("self_", "Self-").replace("bleu_", "BLEU-")


def score_table(rows: Mapping[str, Point], heading: str) -> str:
    shown = [name for name in _COLUMNS if any(name in row for row in rows.values())]
    table = [[heading, *(name.removeprefix("num_") for name in shown)]]
    for system, row in rows.items():
        table.append([system, *(format(row[n], _COLUMNS[n]) if n in row else "" for n in shown)])
    return format_table(table)


def plot(systems: Mapping[str, Sequence[Point]], plane: Plane) -> bytes:
    """A curve for each system. As in the paper, a larger dot marks temperature 1."""
    figure = new_figure(7.5, 4.6)
    axes, handles, names = figure.subplots(), [], []
    for number, (name, points) in enumerate(systems.items()):
        points = [p for p in points if plane.quality in p and plane.diversity in p]
        if not points:
            continue
        x, y = ([point[metric] for point in points] for metric in (plane.diversity, plane.quality))
        if name == REAL:
            (line,) = axes.plot(x, y, "k*", markersize=13, zorder=3)
        elif len(points) == 1:
            (line,) = axes.plot(x, y, _MARKERS[number % len(_MARKERS)], markersize=7)
        else:
            (line,) = axes.plot(x, y, "o-", markersize=3)
        for point, *place in zip(points, x, y, strict=True):
            if knob_value(point) == 1:
                axes.plot(*place, "o", color=line.get_color(), markersize=8)
            if knob_value(point) is not None and len(systems) <= 3:
                text = f"{knob_value(point):g}"
                axes.annotate(text, place, (5, -11), textcoords="offset points", fontsize=8)
        handles.append(line)
        names.append(name)
    better = "higher" if plane.higher_quality_is_better else "lower"
    lower = "fluent" if plane.diversity == "lm_score" else "diverse"
    axes.set_xlabel(f"{label(plane.diversity)} (lower is more {lower})")
    axes.set_ylabel(f"{label(plane.quality)} ({better} is better)")
    axes.grid(alpha=0.3)
    literal_legend(figure, handles, names)
    return to_png(figure)
