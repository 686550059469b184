"""Finds the sentences in a CSV, TSV or JSON Lines file."""

import itertools
import json
import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from fm_gan_tf.data.tables import (
    DELIMITERS,
    NO_DELIMITER,
    Row,
    Table,
    cells_of,
    name_of,
    rows_of,
)
from fm_gan_tf.messages import UserError, note

_SAMPLED_LINES = 200
PACKED = r"\.(gz|bz2|xz|zst)$"


def sentences_in(
    lines: list[str], path: str, source: str, text_column: str | None
) -> list[str] | None:
    """None if the file is no table. Its name says so, or else its first line."""
    kind = re.sub(PACKED, "", path.lower()).rpartition(".")[2]
    asked = [text_column, *text_column.split(",")] if text_column else ["text"]
    wanted, first = list(map(name_of, asked)), next(filter(str.strip, lines))
    if kind in ("json", "jsonl", "ndjson") or re.match(r'\s*\{\s*"[^"]+"\s*:', first):
        return _one_line_each(_from_json(lines, source, wanted), source)
    is_table = kind in ("csv", "tsv")
    if wanted[0].isdecimal() and int(wanted[0]):
        delimiter = _delimiter(lines, DELIMITERS if is_table or path == "-" else "\t")
        if is_table or delimiter != NO_DELIMITER:
            return _column(rows_of(lines, delimiter, source), int(wanted[0]) - 1, source)
    table = Table.find(lines, source, lambda names: set(names).intersection(wanted))
    if is_table:
        return _from_table(table, wanted) if table else _from_lone_column(lines, source, wanted)
    if not table or lines[table.start] != first:
        return None
    # Under another name, a first line such as "call, text, or write" must not pass for headings.
    if is_mostly_split(lines, table.delimiter) or (text_column and len(table.names) == 1):
        note(f"{source} is read as a table. If it is none, give --whole_lines.")
        return _from_table(table, wanted)
    return None


def is_mostly_split(lines: Sequence[str], delimiter: str) -> bool:
    sample = list(itertools.islice(filter(str.strip, lines), _SAMPLED_LINES))
    return 2 * sum(len(cells_of(line.strip(), delimiter)) > 1 for line in sample) > len(sample)


def _delimiter(lines: Sequence[str], candidates: str = DELIMITERS) -> str:
    return next((mark for mark in candidates if is_mostly_split(lines, mark)), NO_DELIMITER)


def _from_table(table: Table, wanted: list[str]) -> list[str]:
    source = table.source
    if any(map(str.strip, table.lines[: table.start])):
        note(f"{source} has its headings in row {table.start + 1}; what is above is left out.")
    index = table.column(next(name for name in wanted if name in table.names))
    return _column(table.rows(blank=True), index, source)


def _column(rows: Iterable[Row], index: int, source: str) -> list[str]:
    """An empty row counts, as a blank line of a text file does."""
    cells: list[str] = []
    for number, row in rows:
        if not (any(row) or cells):
            continue
        if any(row) and len(row) <= index:
            raise UserError(f"{source}, row {number}, has no cell in column {index + 1}.")
        cells += row[index : index + 1] or [""]
    return _one_line_each(cells, source)


def _one_line_each(cells: Iterable[str], source: str) -> list[str]:
    parts = [re.split(r"[\r\n]+", cell.strip()) for cell in cells]
    if broken := [part[0] for part in parts if len(part) > 1]:
        note(
            f"{source} has cells with line breaks, each read as one sentence: {len(broken):,}. "
            f"The first starts with {broken[0][:40]!r}."
        )
    return list(map(" ".join, parts))


def _no_such_column(source: str, wanted: list[str], found: Iterable[str]) -> str:
    shown = ", ".join(repr(name[:30]) for name in itertools.islice(found, 12))
    return (
        f"{source} has no column named {wanted[0]!r}; it has {shown}. Name the column of the "
        "sentences with --text_column."
    )


def _from_lone_column(lines: list[str], source: str, wanted: list[str]) -> list[str]:
    start = int(lines[0].startswith("sep="))  # a hint that spreadsheets read
    rows = [row for _, row in rows_of(lines, _delimiter(lines), source, start)]
    if any(any(row[1:]) for row in rows):
        raise UserError(
            _no_such_column(source, wanted, next(row for row in rows if any(row[1:])))
            + " If there are no headings, give its number, from 1. If each whole line is a "
            "sentence, give --whole_lines."
        )
    cells = _one_line_each(itertools.dropwhile(operator.not_, map("".join, rows)), source)
    if cells and re.fullmatch(r"\w+", cells[0], re.ASCII):
        note(f"{source}: {cells[0]!r} is taken as a heading. If it is text, give --text_column=1.")
        return cells[1:]
    if cells and len(cells[0].split()) <= 3:
        note(f"{source}: {cells[0]!r} is taken as text. If it is a heading, give --text_column.")
    return cells


def _json_records(lines: list[str], source: str) -> Iterator[tuple[str, Any]]:
    """Each with its place. The file holds one on each line, or one list of them."""
    is_list = next(filter(str.strip, lines)).strip().startswith("[")
    for number, text in enumerate(["\n".join(lines)] if is_list else lines):
        try:
            parsed = json.loads(text) if text.strip() else None
        except json.JSONDecodeError as error:
            raise UserError(
                f"{source}, line {number + error.lineno}, is not JSON ({error.msg}). Give one "
                "object on each line, or one list of them."
            ) from None
        if is_list:
            yield from ((f"{source}, item {n}", item) for n, item in enumerate(parsed or [], 1))
        elif text.strip():
            yield f"{source}, line {number + 1}", parsed


def _from_json(lines: list[str], source: str, wanted: list[str]) -> Iterator[str]:
    key = None
    for place, record in _json_records(lines, source):
        if isinstance(record, dict):
            keys = (key for name in wanted for key in record if name_of(key) == name)
            lone = (key for key in record if len(record) == 1 and isinstance(record[key], str))
            key = key or next(itertools.chain(keys, lone), None)
            if key not in record:
                raise UserError(_no_such_column(place, [key] if key else wanted, record))
            record = "" if record[key] is None else record[key]
        if not isinstance(record, str):
            raise UserError(f"{place}, has {json.dumps(record)[:40]} where text is needed.")
        if re.search("[\ud800-\udfff]", record):
            raise UserError(f"{place}, has half of a character: a lone \\ud... escape.")
        yield record
