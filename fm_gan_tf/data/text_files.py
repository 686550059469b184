"""The one reader of text, from a file or from Python, and text written to a file or stdout.

An item is a line of a text file, a cell of a table or a string in a list. The last two may hold
line breaks.
"""

import contextlib
import io
import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence

from fm_gan_tf import privacy, storage
from fm_gan_tf.data import decoding, prose, records, tables
from fm_gan_tf.data.spelling import normalise, straighten
from fm_gan_tf.data.tables import ColumnChoice
from fm_gan_tf.data.text_column import column_in, kind_of, refuse_unnamed_columns
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.settings import Given, Settings

_ITEMS_SHOWN = 3
_CHARACTERS_SHOWN = 90


class TextReader(Settings):
    """Reading text files

    In each method, `flag` names the file in messages. `path` is `-` for standard input, or a
    `Given` that holds a list from Python.
    """

    encoding: str = "utf-8"
    max_line_length: int = 1_000_000
    text_column: str | None = None
    whole_lines: bool = False
    split_sentences: bool = False

    def check(self) -> None:
        if self.text_column and self.whole_lines:
            raise UserError("--text_column has no effect with --whole_lines.")

    def lines(self, path: str, flag: str) -> list[str]:
        """The items as they were typed, blank ones too."""
        source = f"--{flag}: {path}"
        lines = self.raw_lines(path, flag)
        items = self.column(lines, path, flag)
        if items is None:
            if not self.whole_lines:
                refuse_unnamed_columns(lines, source)
            if self.text_column:
                note(f"{source} is read line by line; it has no column {self.text_column!r}.")
            items = prose.paragraphs_of(lines) if self.split_sentences else lines
        if self.split_sentences:
            items = prose.sentences_of(items)
            self._check_lengths(items, source)
        return items

    def sentences(self, path: str, flag: str) -> list[str]:
        """The items of a corpus: none is blank, and their apostrophes are straight."""
        return [straighten(item) for item in self.lines(path, flag) if item.strip()]

    def training_text(self, path: str, flag: str) -> list[str]:
        """The `sentences`, of which it shows the first."""
        items = self.sentences(path, flag)
        show_first(items, path, flag)
        return items

    def aligned(self, paths: Mapping[str, str]) -> list[list[str]]:
        """The items of files that match line for line. `paths` goes from each flag to its file."""
        reader = self.but(split_sentences=False)
        texts = []
        for flag, path in paths.items():
            texts.append([straighten(item) for item in reader.lines(path, flag)])

        lengths = [_length_without_last_blanks(text) for text in texts]
        filled = [list(filter(str.strip, text)) for text in texts]
        if len(set(lengths)) > 1 and len(set(map(len, filled))) == 1:
            return filled  # Blank lines were all that kept the files from matching.
        if min(map(len, texts)) < max(lengths):
            flags = " and ".join(f"--{flag}" for flag in paths)
            counts = " and ".join(f"{length:,}" for length in lengths)
            raise UserError(f"{flags} must match line for line, and have {counts} lines.")
        # A line that is blank in one file only is an item that has no counterpart.
        rows = [row for row in zip(*texts, strict=False) if any(map(str.strip, row))]
        return [list(text) for text in zip(*rows, strict=True)]

    def cells(self, path: str, flag: str) -> list[list[str]]:
        """The rows of a list of words, such as a dictionary. Headings are a row like any other."""
        rows = []
        for row in self._rows(path, flag):
            cells = [straighten(normalise(cell)).strip() for cell in row]
            if any(cells):
                rows.append(cells)
        return rows

    def _rows(self, path: str, flag: str) -> Iterable[Sequence[str]]:
        source = f"--{flag}: {path}"
        if isinstance(path, Given) and not all(isinstance(row, str) for row in path.value):
            return map(records.cells_of, path.value)
        lines = self.raw_lines(path, flag)
        if records.is_json(lines, kind_of(path)):
            return [records.cells_of(row) for _, row in records.json_records(lines, source)]
        delimiter = tables.delimiter_of(lines)
        if delimiter == tables.NO_DELIMITER:
            return map(str.split, lines)
        return [cells for _, cells in tables.rows_of(lines, delimiter, source)]

    def column(self, lines: list[str], path: str, flag: str) -> list[str] | None:
        """The items among a file's `raw_lines`, if it is a table."""
        source = f"--{flag}: {path}"
        choice = ColumnChoice(self.text_column)
        if isinstance(path, Given) and not _are_lines(path.value):
            return lines  # `raw_lines` has taken the column.
        if self.whole_lines:
            return None
        if records.is_json(lines, kind_of(path)):
            items: list[str] | None = records.texts_of(records.json_records(lines, source), choice)
        else:
            items = column_in(lines, path, source, choice)
        if items is not None and not any(map(str.strip, items)):
            raise UserError(f"{source} holds no text in its column of text.")
        return items

    def raw_lines(self, path: str, flag: str) -> list[str]:
        """Every line of the file, whatever its format."""
        source = f"--{flag}: {path}"
        if isinstance(path, Given):
            given = records.numbered(path.value, source)
            lines = records.texts_of(given, ColumnChoice(self.text_column))
        else:
            content = _read_stdin(flag) if path == "-" else read_bytes(path, flag)
            lines = decoding.lines_in(content, self.encoding, source)
        if not self.split_sentences:
            self._check_lengths(lines, source)
        if not any(map(str.strip, lines)):
            raise UserError(f"{source} holds no text.")
        return lines

    def _check_lengths(self, lines: Sequence[str], source: str) -> None:
        for number, line in enumerate(lines, 1):
            if len(line) > self.max_line_length:
                raise UserError(
                    f"{source}, line {number}, has {len(line):,} characters; the limit is "
                    f"{self.max_line_length:,} (--max_line_length). Running text, such as a book, "
                    "needs --split_sentences."
                )


def _are_lines(given: Sequence[object]) -> bool:
    """Whether a list from Python is what a text file could hold, and so is read as one."""
    return all(isinstance(item, str) and "\n" not in item.strip() for item in given)


def _length_without_last_blanks(items: Sequence[str]) -> int:
    return max(number for number, item in enumerate(items, 1) if item.strip())


def show_first(items: Iterable[str], path: str, flag: str) -> None:
    """Lets the user see that a file was read as they meant, before anything trains on it."""
    filled = list(filter(str.strip, items))
    message = f"--{flag}: {path} has {len(filled):,} items. The first are:"
    if len(filled) == 1:
        message = f"--{flag}: {path} has one item:"
    for item in filled[:_ITEMS_SHOWN]:
        ending = "..." if len(item) > _CHARACTERS_SHOWN else ""
        # Quoting shows line breaks and tabs, and keeps control codes from the terminal.
        message += f"\n  {item[:_CHARACTERS_SHOWN]!r}{ending}"
    note(message)


def _read_stdin(flag: str) -> bytes:
    with contextlib.suppress(io.UnsupportedOperation):  # Python may have replaced the stream.
        privacy.protect(sys.stdin.fileno(), flag)
    return sys.stdin.buffer.read()


def read_bytes(path: str, flag: str) -> bytes:
    file = storage.path_of(path)
    if file.is_dir():
        raise UserError(f"--{flag}: {path} is a folder, not a file.")
    if not file.exists():
        raise UserError(f"--{flag}: {path} does not exist.")
    privacy.protect(file, flag)
    return file.read_bytes()


def write_items(path: str, items: Iterable[str]) -> None:
    """Writes items so that they are read back as the same items. `-` is stdout."""
    items = list(items)
    kind = kind_of(path)
    if kind in ("csv", "tsv"):
        rows = [["text"], *([item] for item in items)]
        _write(path, tables.to_csv(rows, "," if kind == "csv" else "\t"))
    elif kind == "json":
        _write(path, json.dumps(items, ensure_ascii=False, indent=1) + "\n")
    elif kind in records.JSON_KINDS:
        write_lines(path, map(_json_line, items))
    elif any("\n" in item for item in items):
        note("The text has line breaks, so it is written as JSON Lines: one object for each item.")
        write_lines(path, map(_json_line, items))
    else:
        write_lines(path, items)


def _json_line(item: str) -> str:
    return json.dumps({"text": item}, ensure_ascii=False)


def write_lines(path: str, lines: Iterable[str]) -> None:
    """Writes the lines as they are. `-` is stdout."""
    _write(path, "".join(line + "\n" for line in lines))


def _write(path: str, text: str) -> None:
    if path == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
    else:
        storage.write_output(storage.path_of(path), text.encode())


def split_paths(text: str) -> list[str]:
    """A list with commas, or one path that has a comma in it. A path may follow `name=`."""
    name, _, named_path = text.partition("=")
    candidates = [text] if "," in name else [text, named_path]
    if any(os.path.exists(os.path.expanduser(path)) for path in candidates):
        return [text]
    return [entry.strip() for entry in text.split(",") if entry.strip()]
