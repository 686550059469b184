"""Turns the bytes of a file into its lines."""

import codecs
import io
import re

import xopen

from fm_gan_tf.messages import UserError

LINE_END = re.compile(r"\r\n|\r|\n")
BYTE_ORDER_MARK = "\ufeff"

_MOST_EXPANSION = 100  # Text packs to between a third and a tenth of its size.
_BYTES_ALWAYS_ALLOWED = 2**22
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # How .xlsx and .ods start, and how .xls does.
_MARKS_OF_OTHER_ENCODINGS = (b"\0", b"\x1b$")  # Of UTF-16 and UTF-32, and of ISO 2022.


def lines_in(content: bytes, encoding: str, source: str) -> list[str]:
    """`source` names the flag and the file in messages."""
    content = _unpacked(content, source)
    try:
        codecs.lookup(encoding)
        text = content.decode("utf-8" if _is_utf_8(content) else encoding)
    except LookupError:
        raise UserError(f"--encoding: {encoding!r} is not a known encoding.") from None
    except UnicodeDecodeError as error:
        before = content[: error.start].decode(encoding, "replace")
        raise UserError(
            f"{source}, line {len(LINE_END.split(before))}, is not {encoding}. "
            "Name its encoding with --encoding (cp1252 and utf-16 are common)."
        ) from None
    if "\0" in text:
        raise UserError(f"{source} holds NUL characters. If it is text, set --encoding.")
    # A byte-order mark also stands wherever two files were joined.
    lines = LINE_END.split(text.replace(BYTE_ORDER_MARK, ""))
    if not lines[-1]:
        lines.pop()
    return lines


def _is_utf_8(content: bytes) -> bool:
    """One command may read files in UTF-8 beside files in the encoding that it names."""
    if any(mark in content for mark in _MARKS_OF_OTHER_ENCODINGS):
        return False
    try:
        content.decode()
    except UnicodeDecodeError:
        return False
    return True


def _unpacked(content: bytes, source: str) -> bytes:
    if content.startswith(_WORKBOOKS):
        raise UserError(
            f"{source} is a workbook or a zip archive. Save the sheet as CSV UTF-8, or "
            "unpack the archive."
        )
    limit = max(_MOST_EXPANSION * len(content), _BYTES_ALWAYS_ALLOWED)
    try:
        with xopen.xopen(io.BytesIO(content), "rb", threads=0) as file:
            content = file.read(limit + 1)
    except MemoryError:
        raise
    except Exception as error:  # Each format has errors of its own.
        raise UserError(f"{source} is a damaged compressed file ({error}).") from None
    if len(content) > limit:
        raise UserError(
            f"{source} unpacks to over {_MOST_EXPANSION} times its size, which is the limit. "
            "If it is text, unpack it first."
        )
    return content
