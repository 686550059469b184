"""Tables as spreadsheets save them: with commas, semicolons or tabs, and perhaps a title."""

import csv
import dataclasses
import io
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from fm_gan_tf.messages import UserError

DELIMITERS = "\t;,|"
NO_DELIMITER = "\0"  # For a lone column. The reader refuses any text that holds it.
_MOST_TITLE_LINES = 30
_HEADINGS_SHOWN = 12
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')

Row = tuple[int, list[str]]  # Its number in a spreadsheet, and its cells.


def name_of(heading: str) -> str:
    """`Self-BLEU 4` as `self_bleu_4`."""
    return re.sub(r"[\s_-]+", "_", heading.strip().lower())


@dataclasses.dataclass(frozen=True)
class ColumnChoice:
    """What --text_column asks for."""

    given: str | None = None

    @property
    def names(self) -> list[str]:
        """The headings to look for, the best first. A heading may have a comma in it."""
        if not self.given:
            return ["text"]
        return [name_of(heading) for heading in (self.given, *self.given.split(","))]

    @property
    def index(self) -> int | None:
        """From 0, if the column was chosen by its number."""
        if self.names[0].isdecimal() and int(self.names[0]) > 0:
            return int(self.names[0]) - 1
        return None

    def not_among(self, headings: Iterable[str], source: str) -> str:
        """The message for a table that lacks the column."""
        shown = [repr(str(heading)[:30]) for heading in itertools.islice(headings, _HEADINGS_SHOWN)]
        return (
            f"{source} has no column named {self.names[0]!r}; it has {', '.join(shown)}. Name the "
            "column of the text with --text_column."
        )


def cells_of(line: str, delimiter: str) -> list[str]:
    """For a first look at a file, so it forgives stray quotes."""
    start = line[: csv.field_size_limit()].partition("\n")[0]  # An item from Python may have more.
    return next(csv.reader([start], delimiter=delimiter, skipinitialspace=True))


def rows_of(lines: Sequence[str], delimiter: str, source: str, start: int = 0) -> Iterator[Row]:
    """The rows from `lines[start]` on."""
    lines = lines[start:]
    if delimiter == "\t" and _has_no_quoting(lines):
        rows: Iterator[list[str]] = (line.split("\t") for line in lines)
    else:
        ended = (line.rstrip(" ") + "\n" for line in lines)
        rows = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = start
    try:
        for number, row in enumerate(rows, start + 1):
            yield number, [cell.strip() for cell in row]
    except csv.Error as error:
        if "field limit" in str(error):
            raise UserError(
                f"{source}, row {number + 1}, has a cell of over {csv.field_size_limit():,} "
                "characters, which is the limit."
            ) from None
        raise UserError(
            f"{source}, row {number + 1}, has a quote that does not enclose a whole cell ({error})."
        ) from None


def _has_no_quoting(lines: Sequence[str]) -> bool:
    """Many programs join cells with tabs, and leave the quotes in them as they are."""
    tab_counts = {line.count("\t") for line in lines if line.strip()}
    if len(tab_counts) > 1:
        return False  # A quoted cell may hold a tab or a line break.
    for line in lines:
        for cell in line.split("\t"):
            if '"' in cell and not _QUOTED.fullmatch(cell.strip()):
                return True
    return False


def is_mostly_split(lines: Sequence[str], delimiter: str) -> bool:
    """Whether the delimiter divides over half of all the rows."""
    if not any(delimiter in line for line in lines):
        return False
    filled = [line.strip() for line in lines if line.strip()]
    try:
        rows = [cells for _, cells in rows_of(filled, delimiter, "")]
    except UserError:  # Its quotes are not a table's, so each line is a row.
        rows = [cells_of(line, delimiter) for line in filled]
    return sum(len(cells) > 1 for cells in rows) > len(rows) / 2


def delimiter_of(lines: Sequence[str], candidates: str = DELIMITERS) -> str:
    """For a table that may have no headings."""
    for delimiter in candidates:
        if is_mostly_split(lines, delimiter):
            return delimiter
    return NO_DELIMITER


@dataclasses.dataclass(frozen=True)
class Table:
    source: str  # The flag and the file, for messages.
    lines: Sequence[str]
    start: int  # The index of the line of headings.
    delimiter: str
    names: list[str]  # Of the columns, as `name_of` spells them.

    @classmethod
    def find(
        cls, lines: Sequence[str], source: str, are_headings: Callable[[list[str]], object]
    ) -> "Table | None":
        """The table under the first line whose names `are_headings` accepts."""
        for start, line in enumerate(lines[:_MOST_TITLE_LINES]):
            delimiters = [mark for mark in DELIMITERS if mark in line]
            for delimiter in delimiters or [NO_DELIMITER]:
                names = [name_of(cell) for cell in cells_of(line, delimiter)]
                if are_headings(names):
                    return cls(source, lines, start, delimiter, names)
        return None

    @property
    def width(self) -> int:
        """The number of columns, up to the last that has a heading."""
        return max(number for number, name in enumerate(self.names, 1) if name)

    @property
    def labels(self) -> list[str]:
        """The columns' names. A column with no heading is named by its number."""
        return [name or f"column {number}" for number, name in enumerate(self.names, 1)]

    def column(self, name: str) -> int:
        if self.names.count(name) > 1:
            raise UserError(f"{self.source}, row {self.start + 1}, has the heading {name} twice.")
        return self.names.index(name)

    def rows(self, blank: bool = False) -> Iterator[Row]:
        """Without the headings again where files were joined, or blank rows unless `blank`."""
        width = self.width
        rows = rows_of(self.lines, self.delimiter, self.source, self.start)
        _, headings = next(rows)
        for number, cells in rows:
            if any(cells[width:]):
                raise UserError(
                    f"{self.source}, row {number}, has more cells than headings. A cell that "
                    f"holds {self.delimiter!r} needs double quotes around it."
                )
            # In a lone column, a row that equals the heading may well be an item.
            if cells == headings and width > 1:
                continue
            if blank or any(cells):
                yield number, cells

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's cells by their `labels`."""
        for name in filter(None, self.names):
            self.column(name)  # This refuses a heading that stands twice.
        labels = self.labels
        for number, cells in self.rows():
            record = dict.fromkeys(labels, "")
            record.update(zip(labels, cells, strict=False))
            yield number, record


def _literal(cell: object) -> object:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and len(cell) > 1 and cell[0] in "=+-@":
        return f"'{cell}"
    return cell


def to_csv(rows: Iterable[Sequence[object]], delimiter: str = ",") -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    for row in rows:
        writer.writerow(map(_literal, row))
    return text.getvalue()


def records_to_csv(records: Sequence[Mapping[str, object]]) -> str:
    headings = list(dict.fromkeys(itertools.chain.from_iterable(records)))
    rows: list[Sequence[object]] = [headings]
    for record in records:
        rows.append([record.get(name, "") for name in headings])
    return to_csv(rows)
