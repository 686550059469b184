"""Tables as spreadsheets save them: with commas, semicolons or tabs, and perhaps a title."""

import csv
import dataclasses
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from fm_gan_tf.messages import UserError

DELIMITERS = "\t;,|"
NO_DELIMITER = "\0"  # for a lone column; the reader refuses text that holds it
_MOST_TITLE_LINES = 30
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')

Row = tuple[int, list[str]]  # its number in a spreadsheet, and its cells


def name_of(heading: str) -> str:
    """`Self-BLEU 4` as `self_bleu_4`."""
    return re.sub(r"[\s_-]+", "_", heading.strip().lower())


def cells_of(line: str, delimiter: str) -> list[str]:
    """For a first look at a file, so it forgives stray quotes."""
    start = line[: csv.field_size_limit()]
    return next(csv.reader([start], delimiter=delimiter, skipinitialspace=True))


def rows_of(lines: Sequence[str], delimiter: str, source: str, start: int = 0) -> Iterator[Row]:
    """The rows from `lines[start]` on."""
    lines, number = lines[start:], start
    if delimiter == "\t" and _has_no_quoting(lines):
        rows: Iterator[list[str]] = (line.split("\t") for line in lines)
    else:
        ended = (line.rstrip(" ") + "\n" for line in lines)
        rows = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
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
    if len({line.count("\t") for line in lines if line.strip()}) > 1:
        return False  # a quoted cell may hold a tab or a line break
    cells = (cell.strip() for line in lines if '"' in line for cell in line.split("\t"))
    return not all(_QUOTED.fullmatch(cell) for cell in cells if '"' in cell)


@dataclasses.dataclass(frozen=True)
class Table:
    source: str  # the flag and the file, for messages
    lines: Sequence[str]
    start: int  # the index of the line of headings
    delimiter: str
    names: list[str]  # of the columns, as `name_of` spells them

    @classmethod
    def find(
        cls, lines: Sequence[str], source: str, are_headings: Callable[[list[str]], object]
    ) -> "Table | None":
        """The table under the first line whose names `are_headings` accepts."""
        for start, line in enumerate(lines[:_MOST_TITLE_LINES]):
            for delimiter in [mark for mark in DELIMITERS if mark in line] or [NO_DELIMITER]:
                if are_headings(names := list(map(name_of, cells_of(line, delimiter)))):
                    return cls(source, lines, start, delimiter, names)
        return None

    def column(self, name: str) -> int:
        if self.names.count(name) > 1:
            raise UserError(f"{self.source}, row {self.start + 1}, has the heading {name} twice.")
        return self.names.index(name)

    def rows(self, blank: bool = False) -> Iterator[Row]:
        """Without the headings again where files were joined, or blank rows unless `blank`."""
        width = max(number for number, name in enumerate(self.names, 1) if name)
        rows = rows_of(self.lines, self.delimiter, self.source, self.start)
        _, headings = next(rows)
        for number, cells in rows:
            if any(cells[width:]):
                raise UserError(
                    f"{self.source}, row {number}, has more cells than headings. A cell that "
                    f"holds {self.delimiter!r} needs double quotes around it."
                )
            if (blank or any(cells)) and cells != headings:
                yield number, cells

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's cells by name. A column with no heading is named by its number."""
        for name in filter(None, self.names):
            self.column(name)
        names = [name or f"column {number}" for number, name in enumerate(self.names, 1)]
        for number, cells in self.rows():
            yield number, dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))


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
