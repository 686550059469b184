"""Blind sheets for rating by people, and the summary of filled ones."""

import collections
import os
import random
import re
import statistics
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from fm_gan_tf import storage
from fm_gan_tf.data.rows import digest
from fm_gan_tf.data.tables import Table, records_to_csv
from fm_gan_tf.data.text_files import TextReader, split_paths
from fm_gan_tf.messages import Report, UserError, format_table, note
from fm_gan_tf.settings import Settings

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


_SHEET, _KEY = "sheet.csv", "key.csv"


class SheetSettings(Settings):
    """--mode=rating_sheet"""

    inputs: str | None = None
    output_dir: str = "runs/rating"
    num_samples: int = 100
    sample_seed: int = 0


class SummarySettings(Settings):
    """--mode=rating_summary"""

    inputs: str | None = None
    output_dir: str = "runs/rating"


class Item(NamedTuple):
    system: str
    shown: Mapping[str, object]


def write_sheet(items: Sequence[Item], criteria: Sequence[str], settings: SheetSettings) -> Report:
    items = random.Random(settings.sample_seed).sample(items, len(items))
    # An id names its sheet, so that a sheet is never read with another one's key.
    mark = digest([str(item)] for item in items)[:6]
    ids = [f"s{mark}-{number}" for number in range(1, len(items) + 1)]
    blanks = {criterion + ASKED: "" for criterion in criteria}
    sheet = [{"id": i, **item.shown, **blanks} for i, item in zip(ids, items, strict=True)]
    key = [{"id": i, "system": item.system} for i, item in zip(ids, items, strict=True)]
    # The byte-order mark tells a spreadsheet that it is UTF-8.
    files = {_SHEET: "\ufeff" + records_to_csv(sheet), _KEY: records_to_csv(key)}
    storage.write_new(folder := settings.output_dir, files)
    return Report(f"Give raters {folder}/{_SHEET}, and keep {folder}/{_KEY} from them.")


def _read_sheets(
    paths: list[str], reader: TextReader, ids: Collection[str], key: str
) -> list[Rating]:
    files: set[str] = set()
    sheets: dict[str, list[Rating]] = {}
    for path in paths:
        if (file := os.path.realpath(storage.path_of(path))) in files:
            note(f"Warning: {path} is given twice, and counted once.")
            continue
        files.add(file)
        ratings = list(ratings_in(table_with_ids(path, "inputs", reader), ids, key))
        if missing := len(set(ids) - {rating.item for rating in ratings}):
            note(f"Rows of the sheet that {path} lacks: {missing:,}.")
        for other in (other for other in sheets if set(sheets[other]) == set(ratings)):
            note(f"Warning: {path} has the same ratings as {other}. If it is a copy, leave it out.")
        sheets[path] = ratings
    return [rating for ratings in sheets.values() for rating in ratings]


def rating_summary(settings: SummarySettings, reader: TextReader) -> Report:
    key = f"{settings.output_dir}/{_KEY}"
    entries = table_with_ids(key, "output_dir", TextReader())
    if "system" not in entries.names:
        raise UserError(f"{key} has no column named system, so it is not a sheet's key.")
    systems = {row["id"]: row["system"] for _, row in entries.records()}
    paths = split_paths(settings.inputs or f"{settings.output_dir}/{_SHEET}")
    given = _read_sheets(paths, reader, systems, key)
    ratings: dict[tuple[str, str], list[float]] = collections.defaultdict(list)
    for item, criterion, value in given:
        if value is not None:
            ratings[systems[item], criterion].append(value)
    if not ratings:
        raise UserError(f"No sheet has a rating in a column that ends in {ASKED}.")
    if blank := sum(rating.value is None for rating in given):
        note(f"Blank ratings, left out: {blank:,}.")
    table = [["system", "criterion", "mean", "deviation", "ratings"]]
    for (system, criterion), values in sorted(ratings.items()):
        spread = f"{statistics.stdev(values):.2f}" if len(values) > 1 else ""
        table.append(
            [system, criterion, f"{statistics.mean(values):.2f}", spread, str(len(values))]
        )
    return Report(format_table(table))
