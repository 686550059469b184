"""Reads a curve that was measured elsewhere, from a table."""

import math
import re

from fm_gan_tf.data.tables import Table
from fm_gan_tf.generate.evaluation.sweep_files import KNOBS
from fm_gan_tf.messages import UserError, note

_AXIS = re.compile(r"(self_)?bleu_\d|(reverse_)?lm_score|nll_(oracle|test)|frechet_distance")
_THOUSANDS_MARK = re.compile(r"[,.\s](?=\d{3}\b)")


def _is_measure(name: str) -> bool:
    return name in KNOBS or bool(_AXIS.fullmatch(name))


def _are_headings(names: list[str]) -> bool:
    return "text" not in names and sum(map(_is_measure, names)) >= 2


def _number(name: str, cell: str) -> float | None:
    """A comma is a decimal mark, except in a count."""
    if name.startswith("num_"):
        cell = _THOUSANDS_MARK.sub("", cell)
    try:
        value = float(cell.removesuffix("%").replace(",", "."))
    except ValueError:
        return None
    if not math.isfinite(value):
        return None
    return value / 100 if cell.endswith("%") else value


def read_curve(lines: list[str], source: str) -> list[dict[str, float]] | None:
    """None if the file has no such headings."""
    table = Table.find(lines, source, _are_headings)
    if not table:
        return None
    # A sweep's own table ends with a row for real text, which is no point of its curve.
    records = [(n, row) for n, row in table.records() if row.get("temperature") != "real"]
    for name in ("system", "model", "method"):
        if len({row.get(name) for _, row in records} - {""}) > 1:
            raise UserError(f"{source} has rows of more than one {name}. Give each its own file.")
    points = []
    remarks = set()
    for number, row in records:
        point = {}
        for name, cell in row.items():
            value = _number(name, cell)
            if value is not None:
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
