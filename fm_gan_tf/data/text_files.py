"""The one reader of text files, and lines written to a file or stdout."""

import contextlib
import gzip
import io
import os
import re
import sys
import unicodedata
import zlib
from collections.abc import Iterable

from fm_gan_tf import storage
from fm_gan_tf.data.text_column import is_mostly_split, sentences_in
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.settings import Given, Settings, setting

_LINE_END = re.compile(r"\r\n|\r|\n")
_GZIP = b"\x1f\x8b"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how .xlsx and .ods start, and .xls


class TextReader(Settings, may_change=True):
    """Reading text files"""

    encoding: str = setting("utf-8", "Encoding of the text files that are read.")
    max_line_length: int = setting(1_000_000, "Longest line accepted, in characters.", at_least=1)
    text_column: str | None = setting(
        None, "The column of sentences in a CSV, TSV or JSON Lines file, unless it is named text."
    )
    whole_lines: bool = setting(
        False, "Read each line as a sentence, even in a file that looks like a table."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.text_column and self.whole_lines:
            raise UserError("--text_column has no effect with --whole_lines.")

    def lines(self, path: str, flag: str) -> list[str]:
        """The file's sentences, blank ones too: its lines, or one column if it is a table.

        `flag` names the file in messages; `-` is stdin.
        """
        lines = self.raw_lines(path, flag)
        if isinstance(path, Given):
            return lines
        if (column := self.column(lines, path, flag)) is not None:
            return column
        if not self.whole_lines and is_mostly_split(lines, "\t"):
            note(
                f"Warning: --{flag}: {path} has tabs, which are read as spaces. If they divide "
                "columns, give the heading or the number of one with --text_column."
            )
        elif self.text_column:
            note(f"--{flag}: {path} is read line by line; it has no column {self.text_column!r}.")
        return lines

    def column(self, lines: list[str], path: str, flag: str) -> list[str] | None:
        """The sentences in a file's `raw_lines`, if it is a table."""
        source = f"--{flag}: {path}"
        whole = self.whole_lines or isinstance(path, Given)
        column = None if whole else sentences_in(lines, path, source, self.text_column)
        if column is not None and not any(column):
            raise UserError(f"{source} holds no text in its column of sentences.")
        return column

    def raw_lines(self, path: str, flag: str) -> list[str]:
        """Every line of the file, whatever its format."""
        source = f"--{flag}: {path}"
        lines = path.value if isinstance(path, Given) else self._decoded(path, flag, source)
        for number, line in enumerate(lines, 1):
            if len(line) > self.max_line_length:
                raise UserError(
                    f"{source}, line {number}, has {len(line):,} characters; the limit is "
                    f"{self.max_line_length:,} (--max_line_length)."
                )
        if not any(map(str.strip, lines)):
            raise UserError(f"{source} holds no text.")
        return lines

    def _decoded(self, path: str, flag: str, source: str) -> list[str]:
        content = _unpacked(_read_stdin(flag) if path == "-" else read_bytes(path, flag), source)
        try:
            text = content.decode(self.encoding).removeprefix("\ufeff")
        except LookupError:
            raise UserError(f"--encoding: {self.encoding!r} is not a known encoding.") from None
        except UnicodeDecodeError as error:
            before = content[: error.start].decode(self.encoding, "replace")
            raise UserError(
                f"{source}, line {len(_LINE_END.split(before))}, is not {self.encoding}. "
                "Name its encoding with --encoding (cp1252 and utf-16 are common)."
            ) from None
        if "\0" in text:
            raise UserError(f"{source} holds NUL characters. If it is text, set --encoding.")
        lines = _LINE_END.split(text)
        return lines if lines[-1] else lines[:-1]


def normalise(line: str) -> str:
    """Composes accents, so that a word is spelled one way however it was typed."""
    return unicodedata.normalize("NFC", line)


def _unpacked(content: bytes, source: str) -> bytes:
    if content.startswith(_WORKBOOKS):
        raise UserError(
            f"{source} is a workbook or a zip archive. Save the sheet as CSV UTF-8, or "
            "unpack the archive."
        )
    try:
        return gzip.decompress(content) if content.startswith(_GZIP) else content
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{source} is a damaged gzip file ({error}).") from None


def _read_stdin(flag: str) -> bytes:
    with contextlib.suppress(io.UnsupportedOperation):  # it may be no file of the system's
        storage.protect(sys.stdin.fileno(), flag)
    return sys.stdin.buffer.read()


def read_bytes(path: str, flag: str) -> bytes:
    file = storage.path_of(path)
    if file.is_dir():
        raise UserError(f"--{flag}: {path} is a folder, not a file.")
    if not file.exists():
        raise UserError(f"--{flag}: {path} does not exist.")
    storage.protect(file, flag)
    return file.read_bytes()


def write_lines(path: str, lines: Iterable[str]) -> None:
    """Writes UTF-8; `-` is stdout."""
    content = "".join(line + "\n" for line in lines).encode()
    if path == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
    else:
        storage.write_output(storage.path_of(path), content)


def split_paths(text: str) -> list[str]:
    """A list with commas, or one path that has a comma in it."""
    name, _, path = text.partition("=")
    whole = (text,) if "," in name else (text, path)
    if any(os.path.exists(os.path.expanduser(path)) for path in whole):
        return [text]
    return list(filter(None, map(str.strip, text.split(","))))
