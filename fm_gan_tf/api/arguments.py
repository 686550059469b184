"""Turns Python's keywords into the flags of a command."""

import difflib
import os
from collections.abc import Iterable, Mapping
from typing import Any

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
    """Checks an argument that should hold lines of text."""
    if isinstance(text, Iterable) and not isinstance(text, str):
        lines = list(text)
        if all(isinstance(line, str) for line in lines):
            return lines
    raise UserError(f"{name} must be a list of strings, with a sentence in each.")


def as_file(text: Any, name: str) -> Given:
    """Lines of text, in the place of a file's path."""
    lines = [" ".join(line.splitlines()) for line in lines_of(text, name)]
    return Given.of(lines, f"<{name}>")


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
