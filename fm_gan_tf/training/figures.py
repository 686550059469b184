"""Matplotlib figures, without pyplot's global state."""

import io
from typing import Any


def new_figure(width: float, height: float) -> Any:
    from matplotlib.figure import Figure  # takes half a second

    return Figure(figsize=(width, height), dpi=110, layout="constrained")


def to_png(figure: Any) -> bytes:
    png = io.BytesIO()
    figure.savefig(png, format="png")
    return png.getvalue()
