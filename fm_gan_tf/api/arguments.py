"""Turns Python's keywords into the flags of a command."""

import difflib
import os
from collections.abc import Iterable, Mapping
from typing import Any

from fm_gan_tf.data import records
from fm_gan_tf.data.tables import ColumnChoice
from fm_gan_tf.messages import UserError
from fm_gan_tf.settings import FLAGS, Given, Options

_OUTPUTS = ("output_file", "report_file")


def options_of(settings: Mapping[str, Any], **fixed: Any) -> Options:
    """`fixed` holds the flags that the call itself stands for, such as its mode."""
    given = {}
    for name, value in (*fixed.items(), *settings.items()):
        flag = name
        if name.endswith("_text"):
            flag = name.removesuffix("_text") + "_file"
        if flag in given:
            raise UserError(f"{name} is already set by this call.")
        if flag != name and flag in FLAGS and flag not in _OUTPUTS:
            given[flag] = as_file(value, name)
        else:
            given[flag] = flag_value(name, value)
    return Options(given)


def lines_of(text: Any, name: str) -> list[str]:
    """The items of an argument that holds text, blank ones too."""
    given = records.numbered(_records_of(text, name), name)
    return records.texts_of(given, ColumnChoice())


def as_file(text: Any, name: str) -> Given:
    """Text from Python, in the place of a file's path."""
    if name == "dictionary_text":
        return Given.of(_dictionary_rows(text, name), f"<{name}>")
    return Given.of(_records_of(text, name), f"<{name}>")


def _records_of(text: Any, name: str) -> list[Any]:
    """A list of strings, or of rows by heading. pandas is known by its methods, not imported."""
    if hasattr(text, "columns"):  # A DataFrame.
        if len(set(text.columns)) < len(text.columns):
            raise UserError(f"{name} has two columns with one name.")
        return _rows_of({heading: text[heading] for heading in text.columns}, name)
    if hasattr(text, "isna"):  # A Series.
        return _rows_of({"text": text}, name)
    if isinstance(text, Mapping):
        return _rows_of(text, name)
    if _is_list(text):
        items = list(text)
        if all(isinstance(item, str | Mapping) for item in items):
            return items
    raise UserError(f"{name} must be a list of strings, with a sentence in each, or a table.")


def _rows_of(columns: Mapping[Any, Any], name: str) -> list[dict[str, Any]]:
    if not all(map(_is_list, columns.values())):
        raise UserError(f"{name} must be a list of strings, or have such a list under each key.")
    cells = [_cells_of(column) for column in columns.values()]
    if len(set(map(len, cells))) > 1:
        raise UserError(f"{name} has columns of different lengths.")
    headings = [str(heading) for heading in columns]
    return [dict(zip(headings, row, strict=True)) for row in zip(*cells, strict=True)]


def _cells_of(column: Any) -> list[Any]:
    """A missing value is None, as an empty cell of a file is."""
    if not hasattr(column, "isna"):
        return list(column)
    return [None if missing else cell for cell, missing in zip(column, column.isna(), strict=True)]


def _dictionary_rows(dictionary: Any, name: str) -> list[Any]:
    """Besides lines and tables: pairs, or a dict from each word to one translation or several."""
    if isinstance(dictionary, Mapping):
        pairs = []
        for word, translations in dictionary.items():
            listed = translations if _is_list(translations) else [translations]
            pairs += [(word, translation) for translation in listed]
        return pairs
    if _is_list(dictionary) and not hasattr(dictionary, "columns"):
        return list(dictionary)
    return _records_of(dictionary, name)


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def path_from(path: Any, name: str) -> str:
    if not isinstance(path, str | os.PathLike):
        raise UserError(f"{name} must be a path, not {path!r}.")
    return os.fspath(path)


def flag_value(name: str, value: Any) -> Any:
    """The value as its flag would hold it."""
    if name not in FLAGS:
        raise UserError(f"There is no setting named {name}.{_hint(name, FLAGS)}")
    if value is None or isinstance(value, str) or FLAGS[name].kind is not str:
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if name in ("generator", "critic"):
        return Given.of(value, getattr(value, "__name__", f"<a {type(value).__name__}>"))
    if name.endswith("_file"):
        raise UserError(f"{name} is a path. {name.removesuffix('file')}text takes the lines.")
    if isinstance(value, Iterable):
        return ",".join(map(str, value))
    return str(value)


def _hint(name: str, known: Iterable[str]) -> str:
    for match in difflib.get_close_matches(name, known, n=1):
        return f" Did you mean {match}?"
    return ""
