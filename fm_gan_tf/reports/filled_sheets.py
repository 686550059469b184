"""Reads a sheet as a rater returns it. Each rating counts once, or a message names its row."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from fm_gan_tf.data.delimited import Table
from fm_gan_tf.data.text_files import TextReader
from fm_gan_tf.messages import UserError, note

ASKED = "_0_to_5"  # ends the heading of a column of ratings
SAMPLE_CRITERIA, TRANSFER_CRITERIA = ("quality",), ("style", "content", "fluency")
_SHOWN = ("id", "source", "target_style", "text")
_ID = re.compile(r"s[0-9a-f]{6}-\d+")


class Rating(NamedTuple):
    item: str
    criterion: str
    value: float | None  # None where it was left blank


def table_with_ids(path: str, flag: str, reader: TextReader) -> Table:
    source = f"--{flag}: {path}"
    if table := Table.find(reader.raw_lines(path, flag), source, lambda names: "id" in names):
        return table
    raise UserError(f"{source} has no row of headings with a column named id.")


def _value(cell: str) -> float | None:
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return None
    return value if 0 <= value <= 5 else None


def _criteria(table: Table) -> dict[str, str]:
    """The criterion of each column of ratings."""
    known = (*SAMPLE_CRITERIA, *TRANSFER_CRITERIA)
    marked = {name: name.removesuffix(ASKED) for name in table.names if name.endswith(ASKED)}
    bare = (name for name in table.names if name in known and name + ASKED not in marked)
    criteria = marked | {name: name for name in bare}
    found = set(criteria.values())
    complete = found.issuperset(SAMPLE_CRITERIA) or found.issuperset(TRANSFER_CRITERIA)
    numbers: dict[str, int] = {}
    for number, row in table.records():
        for name in (name for name in row if name not in (*_SHOWN, *criteria)):
            if _value(row[name]) is not None:
                numbers.setdefault(name, number)
    for name, number in numbers.items():
        problem = (
            f"{table.source}, row {number}, has a number under {name!r}, which is not a heading "
            f"that ends in {ASKED}."
        )
        if not complete or ASKED in name:
            raise UserError(f"{problem} Restore the sheet's headings, or delete that column.")
        note(f"Warning: {problem} That column is left out.")
    if not criteria:
        raise UserError(f"{table.source} has no heading that ends in {ASKED}.")
    return criteria


def ratings_in(table: Table, ids: Container[str], key: str) -> Iterator[Rating]:
    criteria, seen = _criteria(table), dict[tuple[str, ...], int]()
    for number, row in table.records():
        place = f"{table.source}, row {number},"
        if any("\n" in cell and _ID.search(cell) for cell in row.values()):
            raise UserError(f"{place} has a stray quote, which takes in the rows below it.")
        if (item := row["id"].lower()) not in ids:
            raise UserError(f"{place} has an id that is not in {key}: {row['id']!r}.")
        # A column of their own, such as a name, may tell several raters' rows apart.
        identity = (item, *(row[name] for name in row if name not in (*_SHOWN, *criteria)))
        if (earlier := seen.setdefault(identity, number)) != number:
            raise UserError(
                f"{place} repeats the id of row {earlier}. Delete one, or give each rater a file."
            )
        for name, criterion in criteria.items():
            if (value := _value(row[name])) is None and row[name]:
                raise UserError(
                    f"{place} has the rating {row[name]!r}; a rating is a number from 0 to 5."
                )
            yield Rating(item, criterion, value)
