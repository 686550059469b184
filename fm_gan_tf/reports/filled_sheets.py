"""Reads the rating sheets that people have filled in, and perhaps rearranged."""

import os
import re
from collections.abc import Collection, Container, Iterator
from typing import NamedTuple

from fm_gan_tf import storage
from fm_gan_tf.data.tables import Table
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.messages import UserError, note

ASKED = "_0_to_5"  # The heading of a column of ratings ends with this.
SAMPLE_CRITERIA = ("quality",)
TRANSFER_CRITERIA = ("style", "content", "fluency")
_SHOWN = ("id", "source", "target_style", "text")  # The other columns that a sheet begins with.
_ID = re.compile(r"s[0-9a-f]{6}-\d+")


class Rating(NamedTuple):
    item: str
    criterion: str
    value: float | None  # None where it was left blank.


def table_with_ids(path: str, flag: str, reader: TextReader) -> Table:
    source = f"--{flag}: {path}"
    table = Table.find(reader.raw_lines(path, flag), source, lambda names: "id" in names)
    if not table:
        raise UserError(f"{source} has no row of headings with a column named id.")
    return table


def read_sheets(
    paths: list[str], reader: TextReader, ids: Collection[str], key: str
) -> list[Rating]:
    """The ratings in all the sheets. `ids` are those in the file named `key`."""
    files: set[str] = set()
    sheets: dict[str, set[Rating]] = {}
    every_rating = []
    for path in paths:
        file = os.path.realpath(storage.path_of(path))
        if file in files:
            note(f"Warning: {path} is given twice, and counted once.")
            continue
        files.add(file)
        ratings = list(_ratings_in(table_with_ids(path, "inputs", reader), ids, key))
        missing = set(ids) - {rating.item for rating in ratings}
        if missing:
            note(f"Rows of the sheet that {path} lacks: {len(missing):,}.")
        for other, other_ratings in sheets.items():
            if other_ratings == set(ratings):
                note(
                    f"Warning: {path} has the same ratings as {other}. "
                    "If it is a copy, leave it out."
                )
        sheets[path] = set(ratings)
        every_rating += ratings
    return every_rating


def _ratings_in(table: Table, ids: Container[str], key: str) -> Iterator[Rating]:
    criteria = _criteria(table)
    added = _added_columns(table, criteria)
    first_rows: dict[tuple[str, ...], int] = {}
    for number, row in table.records():
        place = f"{table.source}, row {number},"
        if any("\n" in cell and _ID.search(cell) for cell in row.values()):
            raise UserError(f"{place} has a stray quote, which takes in the rows below it.")
        item = row["id"].lower()
        if item not in ids:
            raise UserError(f"{place} has an id that is not in {key}: {row['id']!r}.")
        # A column of their own, such as a name, may tell several raters' rows apart.
        identity = (item, *(row[name] for name in added))
        first_row = first_rows.setdefault(identity, number)
        if first_row != number:
            raise UserError(
                f"{place} repeats the id of row {first_row}. Delete one, or give each rater a file."
            )
        for name, criterion in criteria.items():
            value = _value(row[name])
            if value is None and row[name]:
                raise UserError(
                    f"{place} has the rating {row[name]!r}; a rating is a number from 0 to 5."
                )
            yield Rating(item, criterion, value)


def _criteria(table: Table) -> dict[str, str]:
    """The criterion of each column of ratings. A rater may have cut `ASKED` from a heading."""
    criteria = {name: name.removesuffix(ASKED) for name in table.names if name.endswith(ASKED)}
    for name in table.names:
        if name in (*SAMPLE_CRITERIA, *TRANSFER_CRITERIA) and name + ASKED not in criteria:
            criteria[name] = name
    _check_other_numbers(table, criteria)
    if not criteria:
        raise UserError(f"{table.source} has no heading that ends in {ASKED}.")
    return criteria


def _check_other_numbers(table: Table, criteria: dict[str, str]) -> None:
    """Numbers under another heading may be ratings whose heading was changed."""
    found = set(criteria.values())
    has_every_criterion = found.issuperset(SAMPLE_CRITERIA) or found.issuperset(TRANSFER_CRITERIA)
    added = _added_columns(table, criteria)
    first_rows: dict[str, int] = {}
    for number, row in table.records():
        for name in added:
            if _value(row[name]) is not None:
                first_rows.setdefault(name, number)
    for name, number in first_rows.items():
        problem = (
            f"{table.source}, row {number}, has a number under {name!r}, which is not a heading "
            f"that ends in {ASKED}."
        )
        if not has_every_criterion or ASKED in name:
            raise UserError(f"{problem} Restore the sheet's headings, or delete that column.")
        note(f"Warning: {problem} That column is left out.")


def _added_columns(table: Table, criteria: Container[str]) -> list[str]:
    return [name for name in table.labels if name not in _SHOWN and name not in criteria]


def _value(cell: str) -> float | None:
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return None
    return value if 0 <= value <= 5 else None
