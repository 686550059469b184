"""Tables for spreadsheets."""

import csv
import io
from collections.abc import Iterable, Sequence


def _literal(cell: object) -> object:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    formula = isinstance(cell, str) and len(cell) > 1 and cell[0] in "=+-@"
    return f"'{cell}" if formula else cell


def to_csv(rows: Iterable[Sequence[object]], delimiter: str = ",") -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerows(map(_literal, row) for row in rows)
    return text.getvalue()
