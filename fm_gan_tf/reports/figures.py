"""Matplotlib figures, without pyplot's global state."""

import io
from typing import Any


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
