"""The one reader of text files, and lines written to a file or stdout."""

import codecs
import contextlib
import io
import os
import re
import sys
import unicodedata
from collections.abc import Iterable

import xopen

from fm_gan_tf import storage
from fm_gan_tf.data import prose
from fm_gan_tf.data.text_column import is_mostly_split, sentences_in
from fm_gan_tf.messages import UserError, note
from fm_gan_tf.settings import Given, Settings

_LINE_END = re.compile(r"\r\n|\r|\n")
_MOST_EXPANSION, _ANY_EXPANSION = 100, 2**22  # times a file's size; bytes. Text packs by 3 to 10
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how .xlsx and .ods start, and .xls


class TextReader(Settings):
    """Reading text files"""

    encoding: str = "utf-8"
    max_line_length: int = 1_000_000
    text_column: str | None = None
    whole_lines: bool = False

    def check(self) -> None:
        if self.text_column and self.whole_lines:
            raise UserError("--text_column has no effect with --whole_lines.")

    def lines(self, path: str, flag: str) -> list[str]:
        """The file's sentences, blank ones too: its lines, or one column if it is a table.

        `flag` names the file in messages; `-` is stdin.
        """
        lines = self.raw_lines(path, flag)
        if (column := self.column(lines, path, flag)) is not None:
            return column
        self._note_columns(lines, path, flag)
        return lines

    def _note_columns(self, lines: list[str], path: str, flag: str) -> None:
        if isinstance(path, Given):
            return
        if not self.whole_lines and is_mostly_split(lines, "\t"):
            note(
                f"Warning: --{flag}: {path} has tabs, which are read as spaces. If they divide "
                "columns, give the heading or the number of one with --text_column."
            )
        elif self.text_column:
            note(f"--{flag}: {path} is read line by line; it has no column {self.text_column!r}.")

    def sentences(self, path: str, flag: str) -> list[str]:
        """As `lines`, but running text is split into sentences, and blank lines at the end go."""
        lines = self.raw_lines(path, flag)
        if (sentences := self.column(lines, path, flag)) is None:
            self._note_columns(lines, path, flag)
            as_given = self.whole_lines or isinstance(path, Given)
            if sentences := None if as_given else prose.sentences_of(lines):
                note(
                    f"--{flag}: {path} is running text, and is split into {len(sentences):,} "
                    "sentences. --whole_lines keeps its lines."
                )
        sentences = list(sentences or lines)
        while not sentences[-1].strip() and not isinstance(path, Given):
            sentences.pop()
        return sentences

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
            # A byte-order mark also stands wherever two files were joined.
            text = content.decode(_encoding_of(content, self.encoding)).replace("\ufeff", "")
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


def _encoding_of(content: bytes, named: str) -> str:
    """One command may read files in UTF-8 beside files in the `named` encoding."""
    if (named := codecs.lookup(named).name) == "utf-8":
        return named
    import charset_normalizer

    found = charset_normalizer.from_bytes(
        content, threshold=1.0, cp_isolation=["utf-8", named], preemptive_behaviour=False
    )
    return getattr(found.best(), "encoding", named)


def _unpacked(content: bytes, source: str) -> bytes:
    if content.startswith(_WORKBOOKS):
        raise UserError(
            f"{source} is a workbook or a zip archive. Save the sheet as CSV UTF-8, or "
            "unpack the archive."
        )
    limit = max(_MOST_EXPANSION * len(content), _ANY_EXPANSION)
    try:
        with xopen.xopen(io.BytesIO(content), "rb", threads=0) as file:
            content = file.read(limit + 1)
    except MemoryError:
        raise
    except Exception as error:  # each format has its own
        raise UserError(f"{source} is a damaged compressed file ({error}).") from None
    if len(content) > limit:
        raise UserError(
            f"{source} unpacks to over {_MOST_EXPANSION} times its size, which is the limit. "
            "If it is text, unpack it first."
        )
    return content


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
