"""Items with named fields: JSON Lines, a JSON list, or the rows of a table in Python."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from fm_gan_tf.data.decoding import BYTE_ORDER_MARK, LINE_END
from fm_gan_tf.data.tables import ColumnChoice, name_of
from fm_gan_tf.messages import UserError

Placed = tuple[str, Any]  # Where a record stands, for messages, and the record.

JSON_KINDS = ("json", "jsonl", "ndjson")
_JSON_OBJECT = re.compile(r'\s*\{\s*"[^"]+"\s*:')
_FIRST_BLANK_LINES = re.compile(r"\A\s*\n")
_SURROGATE = re.compile("[\ud800-\udfff]")


def is_json(lines: Sequence[str], kind: str) -> bool:
    """`kind` is the ending of the file's name."""
    first = next(filter(str.strip, lines))
    return kind in JSON_KINDS or bool(_JSON_OBJECT.match(first))


def numbered(records: Iterable[Any], source: str) -> Iterator[Placed]:
    for number, record in enumerate(records, 1):
        yield f"{source}, item {number}", record


def json_records(lines: Sequence[str], source: str) -> Iterator[Placed]:
    """The file holds one on each line, or one list of them."""
    first = next(filter(str.strip, lines))
    if first.lstrip().startswith("["):
        yield from numbered(_parsed("\n".join(lines), 1, source), source)
        return
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield f"{source}, line {number}", _parsed(line, number, source)


def _parsed(text: str, first_line: int, source: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise UserError(
            f"{source}, line {first_line + error.lineno - 1}, is not JSON ({error.msg}). Give one "
            "object on each line, or one list of them. If it is plain text, give --whole_lines."
        ) from None


def texts_of(records: Iterable[Placed], choice: ColumnChoice) -> list[str]:
    """One field of each record. A record that is a string is its own text."""
    texts = []
    field = None
    for place, record in records:
        if not isinstance(record, Mapping):
            texts.append(_as_text(record, place))
            continue
        if field is None:
            field = _chosen_field(record, choice, place)
        if field not in record:
            raise UserError(ColumnChoice(field).not_among(record, place))
        is_empty = record[field] is None
        texts.append("" if is_empty else _as_text(record[field], place))
    return texts


def cells_of(record: Any) -> list[str]:
    """Every field of a record, as text."""
    if isinstance(record, Mapping):
        record = list(record.values())
    if isinstance(record, str) or not isinstance(record, Iterable):
        record = [record]
    return ["" if cell is None else str(cell) for cell in record]


def _chosen_field(record: Mapping[str, Any], choice: ColumnChoice, place: str) -> str:
    fields = list(record)
    for name in choice.names:
        for field in fields:
            if name_of(str(field)) == name:
                return field
    if choice.index is not None and choice.index < len(fields):
        return fields[choice.index]
    if len(fields) == 1 and isinstance(record[fields[0]], str | None):
        return fields[0]
    raise UserError(choice.not_among(fields, place))


def _as_text(value: Any, place: str) -> str:
    if not isinstance(value, str):
        raise UserError(f"{place}, has {repr(value)[:40]} where text is needed.")
    if _SURROGATE.search(value):
        raise UserError(f"{place}, has half of a character: a lone \\ud... escape.")
    text = LINE_END.sub("\n", value.replace(BYTE_ORDER_MARK, ""))
    if "\n" not in text:
        return text
    # Blank lines around an item are no part of it.
    return _FIRST_BLANK_LINES.sub("", text).rstrip()
