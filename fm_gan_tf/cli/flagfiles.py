"""Puts a flagfile's flags in its place among the arguments."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from fm_gan_tf import privacy, storage
from fm_gan_tf.messages import UserError, note

_LINE_ENDING = re.compile(r"\s+#\s.*|\s+\\$")  # A comment, or a shell's backslash.
_BETWEEN_FLAGS = re.compile(r"\s+(?=--\w)")
_FLAG = re.compile(r"""(?P<name>--?\w+)(?:\s*=\s*|\s+)(?P<quote>["']?)(?P<value>.*)(?P=quote)""")


def _find(name: str) -> Path:
    """A path of the user's, or else the name of a flagfile that ships with the package."""
    package = Path(__file__).parent.parent
    folder = package / "flagfiles"  # Where a wheel has them.
    if not folder.is_dir():
        folder = package.parent / "flags"
    shipped = folder / f"{name.removeprefix('flags/').removesuffix('.cfg')}.cfg"
    for candidate in (Path(storage.path_of(name)), shipped):
        if candidate.exists() and not candidate.is_dir():
            privacy.protect(storage.path_of(candidate), "flagfile")
            return candidate
    known = ", ".join(sorted(path.stem for path in folder.glob("*.cfg")))
    raise UserError(f"--flagfile: {name} is not a file. These ship with the package: {known}.")


def _flags_in(path: Path) -> Iterator[str]:
    """Abseil's format, a flag on each line, and also what is pasted from a shell."""
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except UnicodeError:
        raise UserError(f"--flagfile: {path} is not UTF-8. Save it in that encoding.") from None
    for line in map(str.strip, lines):
        if line.startswith(("#", "//")):
            continue
        for flag in filter(None, _BETWEEN_FLAGS.split(_LINE_ENDING.sub("", line))):
            # The parser names a mistake. It also takes a value from the line after its flag.
            match = _FLAG.fullmatch(flag)
            yield f"{match['name']}={match['value']}" if match else flag


def expand(arguments: Iterable[str], within: tuple[Path, ...] = ()) -> Iterator[str]:
    remaining = iter(arguments)
    for argument in remaining:
        match = re.fullmatch(r"--?flagfile(?:=(.*))?", argument)
        if not match:
            yield argument
            continue
        path = _find(match[1] or next(remaining, "(none)"))
        if path in within:
            note(f"Warning: the flagfile {path} includes itself, and is read once.")
        else:
            yield from expand(_flags_in(path), (*within, path))
