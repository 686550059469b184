"""Finds the column of text in a CSV or TSV file, and refuses a file that could be read two ways."""

import re
from collections.abc import Iterable, Sequence

from fm_gan_tf.data.tables import (
    DELIMITERS,
    NO_DELIMITER,
    ColumnChoice,
    Row,
    Table,
    cells_of,
    delimiter_of,
    is_mostly_split,
    name_of,
    rows_of,
)
from fm_gan_tf.messages import UserError, note

PACKED = r"\.(gz|bz2|xz|zst)$"
# What a lone column may be headed without --text_column. Any other word could be an item.
_USUAL_HEADING = re.compile(r"(sentence|line|sample|output|review|caption|comment|message)s?|0")
_MOST_WORDS_IN_HEADING = 3
_SHARE_WITH_TABS = 0.9
_MOST_COLUMNS_OF_WORDS = 3


def kind_of(path: str) -> str:
    """`csv`, for `Reviews.CSV.gz`."""
    name = re.sub(PACKED, "", path.lower())
    return name.rpartition(".")[2] if "." in name else ""


def column_in(
    lines: Sequence[str], path: str, source: str, choice: ColumnChoice
) -> list[str] | None:
    """None if the file is no table. Its name says so, or else its first line."""
    is_named_table = kind_of(path) in ("csv", "tsv")
    if choice.index is not None:
        delimiter = delimiter_of(lines, DELIMITERS if is_named_table or path == "-" else "\t")
        if is_named_table or delimiter != NO_DELIMITER:
            rows = rows_of(lines, delimiter, source, _lines_of_hints(lines))
            return _column(rows, choice.index, source)

    wanted = set(choice.names)
    table = Table.find(lines, source, wanted.intersection)
    if is_named_table and table:
        return _from_table(table, choice)
    if is_named_table:
        return _from_lone_column(lines, source, choice)

    if not table:
        return None
    if any(map(str.strip, lines[: table.start])) and not (choice.given and table.width > 1):
        return None
    # A first line such as "call, text, or write" must not pass for headings.
    if is_mostly_split(lines, table.delimiter) or (choice.given and table.width == 1):
        note(f"{source} is read as a table. If it is none, give --whole_lines.")
        return _from_table(table, choice)
    return None


def refuse_unnamed_columns(lines: Sequence[str], source: str) -> None:
    """Tabs on nearly every line divide columns, and ids or labels must not be read as words."""
    filled = [line.strip() for line in lines if line.strip()]
    with_tabs = [line for line in filled if "\t" in line]
    # One line may be a title, however short the file is.
    if len(with_tabs) < max(2, min(_SHARE_WITH_TABS * len(filled), len(filled) - 1)):
        return
    has_spaces = any(" " in line for line in with_tabs)
    widths = {line.count("\t") + 1 for line in with_tabs}
    if not has_spaces and (len(widths) > 1 or max(widths) > _MOST_COLUMNS_OF_WORDS):
        return  # The tabs stand between words, or between the symbols of a cipher.
    raise UserError(
        f"{source} has columns divided by tabs, as in {with_tabs[0][:40]!r}. Give the heading of "
        "the text, or its column's number from 1, with --text_column. If each whole line is "
        "text, give --whole_lines."
    )


def _lines_of_hints(lines: Sequence[str]) -> int:
    """Spreadsheets read a first line such as `sep=;` as a hint."""
    return 1 if lines[0].startswith("sep=") else 0


def _from_table(table: Table, choice: ColumnChoice) -> list[str]:
    above = [line for line in table.lines[_lines_of_hints(table.lines) : table.start] if line]
    for line in above:
        filled_cells = sum(map(bool, cells_of(line.strip(), table.delimiter)))
        if filled_cells >= table.width and not choice.given:
            raise UserError(
                f"{table.source} has 'text' in row {table.start + 1}, below {line[:40]!r}. If "
                "that row holds the headings, give --text_column=text. If there are none, give "
                "the column's number, as in --text_column=1."
            )
    if any(map(str.strip, above)):
        note(f"{table.source} has its headings in row {table.start + 1}; those above are left out.")
    name = next(name for name in choice.names if name in table.names)
    return _column(table.rows(blank=True), table.column(name), table.source)


def _column(rows: Iterable[Row], index: int, source: str) -> list[str]:
    """An empty row below the first counts, as a blank line of a text file does."""
    cells = []
    for number, row in rows:
        if any(row) and index >= len(row):
            raise UserError(f"{source}, row {number}, has no cell in column {index + 1}.")
        if any(row):
            cells.append(row[index])
        elif cells:
            cells.append("")
    return cells


def _from_lone_column(lines: Sequence[str], source: str, choice: ColumnChoice) -> list[str]:
    rows = list(rows_of(lines, delimiter_of(lines), source, _lines_of_hints(lines)))
    for _, row in rows:
        if any(row[1:]):
            raise UserError(
                f"{choice.not_among(row, source)} If there are no headings, give its number, "
                "from 1. If each whole line is text, give --whole_lines."
            )
    cells = _column(rows, 0, source)
    if not cells:
        return cells
    first = cells[0]
    if _USUAL_HEADING.fullmatch(name_of(first)):
        note(f"{source}: {first!r} is taken as a heading. If it is text, give --text_column=1.")
        return cells[1:]
    if re.fullmatch(r"\w+", first, re.ASCII):
        raise UserError(
            f"{source} starts with {first!r}. If that is a heading, give --text_column={first}. "
            "If it is text, give --text_column=1."
        )
    if len(first.split()) <= _MOST_WORDS_IN_HEADING:
        note(f"{source}: {first!r} is taken as text. If it is a heading, give --text_column.")
    return cells
