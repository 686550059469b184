"""Matplotlib figures, without pyplot's global state."""

import io
from collections.abc import Mapping
from typing import Any

from etils import epath

from fm_gan_tf import storage


def new_figure(width: float, height: float) -> Any:
    from matplotlib.figure import Figure  # takes half a second

    return Figure(figsize=(width, height), dpi=110, layout="constrained")


def literal_legend(figure: Any, handles: list[Any], names: list[str]) -> None:
    """A user's names are not markup."""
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

    files = (folder / name for name in storage.matching(folder, "events.out.tfevents.*"))
    events = (event for file in files for event in EventFileLoader(str(file)).Load())
    found = {
        e.step: make_ndarray(v.tensor) for e in events for v in e.summary.value if v.tag == tag
    }
    return {step: float(found[step]) for step in sorted(found)}


def plot_scalar(
    runs: Mapping[str, epath.Path], tag: str, level: tuple[str, float] | None = None
) -> bytes:
    """A run with a single value, such as a solver's, is a dashed line. So is `level`."""
    figure = new_figure(7.5, 3.6)
    axes, curves = figure.subplots(), {name: read_scalar(path, tag) for name, path in runs.items()}
    curves |= {level[0]: {0: level[1]}} if level else {}
    curves, handles = {name: values for name, values in curves.items() if values}, []
    for number, values in enumerate(curves.values()):
        if len(values) == 1:
            handles.append(axes.axhline(*values.values(), color=f"C{number}", linestyle="--"))
        else:
            handles += axes.plot(list(values), list(values.values()), color=f"C{number}")
    axes.set(xlabel="step", ylabel=tag)
    literal_legend(figure, handles, list(curves))
    return to_png(figure)
