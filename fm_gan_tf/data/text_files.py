"""The one reader of text files, and lines written to a file or stdout."""

import contextlib
import dataclasses
import io
import os
import re
import sys
import unicodedata
from collections.abc import Iterable

from fm_gan_tf import storage
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import Settings, setting

_LINE_END = re.compile(r"\r\n|\r|\n")


@dataclasses.dataclass(frozen=True)
class TextReader(Settings):
    """Reading text files"""

    encoding: str = setting("utf-8", "Encoding of the text files that are read.", may_change=True)
    max_line_length: int = setting(
        1_000_000, "Longest line accepted, in characters.", at_least=1, may_change=True
    )

    def lines(self, path: str, flag: str) -> list[str]:
        """Every line of the file, blank ones too. `flag` names it in messages; `-` is stdin."""
        source = f"--{flag}: {path}"
        content = _read_stdin(flag) if path == "-" else read_bytes(path, flag)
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
        if not lines[-1]:
            lines.pop()
        for number, line in enumerate(lines, 1):
            if len(line) > self.max_line_length:
                raise UserError(
                    f"{source}, line {number}, has {len(line):,} characters; the limit is "
                    f"{self.max_line_length:,} (--max_line_length)."
                )
        if not text.strip():
            raise UserError(f"{source} holds no text.")
        return lines


def normalise(line: str) -> str:
    """Composes accents, so that a word is spelled one way however it was typed."""
    return unicodedata.normalize("NFC", line)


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
    if any(os.path.exists(os.path.expanduser(path)) for path in (text, text.partition("=")[2])):
        return [text]
    return list(filter(None, map(str.strip, text.split(","))))
