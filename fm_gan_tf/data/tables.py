"""Tables for spreadsheets."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence


def _literal(cell: object) -> object:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    formula = isinstance(cell, str) and len(cell) > 1 and cell[0] in "=+-@"
    return f"'{cell}" if formula else cell


def to_csv(rows: Iterable[Sequence[object]], delimiter: str = ",") -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerows(map(_literal, row) for row in rows)
    return text.getvalue()


def records_to_csv(records: Sequence[Mapping[str, object]]) -> str:
    headings = list(dict.fromkeys(name for record in records for name in record))
    return to_csv([headings, *([record.get(name, "") for name in headings] for record in records)])
