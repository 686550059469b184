"""Matplotlib figures, without pyplot's global state."""

import io
from collections.abc import Mapping
from typing import Any

from etils import epath

from fm_gan_tf import storage


def new_figure(width: float, height: float) -> Any:
    from matplotlib.figure import Figure  # This import takes half a second.

    return Figure(figsize=(width, height), dpi=110, layout="constrained")


def literal_legend(figure: Any, handles: list[Any], names: list[str]) -> None:
    """A legend that shows names as they were typed: Matplotlib gives `$` and `_` a meaning."""
    legend = figure.legend(handles, ["?"] * len(names), loc="outside right upper", fontsize=9)
    for entry, name in zip(legend.get_texts(), names, strict=True):
        entry.set(text=name, parse_math=False)
    # A long legend would run off the bottom.
    needed = legend.get_window_extent().height / figure.dpi + 0.2
    figure.set_figheight(max(figure.get_figheight(), needed))


def to_png(figure: Any) -> bytes:
    png = io.BytesIO()
    figure.savefig(png, format="png")
    return png.getvalue()


def read_scalar(folder: epath.Path, tag: str) -> dict[int, float]:
    """By step. Where a resumed run logged a step again, the later value counts."""
    from tensorboard.backend.event_processing.event_file_loader import EventFileLoader
    from tensorboard.util.tensor_util import make_ndarray

    found = {}
    for name in storage.matching(folder, "events.out.tfevents.*"):
        for event in EventFileLoader(str(folder / name)).Load():
            for value in event.summary.value:
                if value.tag == tag:
                    found[event.step] = float(make_ndarray(value.tensor))
    return dict(sorted(found.items()))


def plot_scalar(
    runs: Mapping[str, epath.Path], tag: str, level: tuple[str, float] | None = None
) -> bytes:
    """A run with a single value, such as a solver's, is a dashed line. So is `level`."""
    curves = {}
    for name, folder in runs.items():
        values = read_scalar(folder, tag)
        if values:
            curves[name] = values
    if level:
        name, height = level
        curves[name] = {0: height}

    figure = new_figure(7.5, 3.6)
    axes = figure.subplots()
    handles = []
    for number, values in enumerate(curves.values()):
        if len(values) == 1:
            handles.append(axes.axhline(*values.values(), color=f"C{number}", linestyle="--"))
        else:
            handles += axes.plot(list(values), list(values.values()), color=f"C{number}")
    axes.set(xlabel="step", ylabel=tag)
    literal_legend(figure, handles, list(curves))
    return to_png(figure)
