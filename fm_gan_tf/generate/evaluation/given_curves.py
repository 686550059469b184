"""Reads a curve that was measured elsewhere, from a table."""

import math
import re

from fm_gan_tf.data.tables import Table
from fm_gan_tf.messages import UserError, note

_AXIS = re.compile(r"(self_)?bleu_\d|(reverse_)?lm_score|nll_(oracle|test)|frechet_distance")
_KNOBS = ("temperature", "latent_scale", "top_p")


def _is_measure(name: str) -> bool:
    return name in _KNOBS or bool(_AXIS.fullmatch(name))


def _are_headings(names: list[str]) -> bool:
    return "text" not in names and sum(map(_is_measure, names)) >= 2


def _number(name: str, cell: str) -> float | None:
    """A comma is a decimal mark, except in a count."""
    if name.startswith("num_"):
        cell = re.sub(r"[,.\s](?=\d{3}\b)", "", cell)
    try:
        value = float(cell.removesuffix("%").replace(",", "."))
    except ValueError:
        return None
    return value / (100 if cell.endswith("%") else 1) if math.isfinite(value) else None


def read_curve(lines: list[str], source: str) -> list[dict[str, float]] | None:
    """None if the file has no such headings."""
    if not (table := Table.find(lines, source, _are_headings)):
        return None
    records = [(n, row) for n, row in table.records() if row.get("temperature") != "real"]
    for name in ("system", "model", "method"):
        if len({row.get(name) for _, row in records} - {""}) > 1:
            raise UserError(f"{source} has rows of more than one {name}. Give each its own file.")
    points, remarks = [], set()
    for number, row in records:
        point = {}
        for name, cell in row.items():
            if (value := _number(name, cell)) is not None:
                point[name] = value
            elif cell and _is_measure(name):
                raise UserError(f"{source}, row {number}, has {cell!r} under {name}, not a number.")
            elif cell:
                remarks.add(name)
        points.append(point)
    if remarks:
        note(f"{source} has text that is left out, under: {', '.join(sorted(remarks))}.")
    if not points:
        raise UserError(f"{source} has headings, but no rows.")
    return points
