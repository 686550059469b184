"""What the program tells its user: results, messages and errors."""

import contextlib
import contextvars
import os
import pkgutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
_LINES_NAMED = 10

# The command line sets this, since the process is its own. From Python, stderr is left alone.
HIDES_IMPORT_LOGS = contextvars.ContextVar("hides_import_logs", default=False)


class Report(list[dict[str, Any]]):
    """What a command found: a list of rows, which prints as its `text`.

    `files` holds its plots and tables, by name.
    """

    def __init__(
        self,
        text: str,
        rows: Iterable[dict[str, Any]] = (),
        files: Mapping[str, str | bytes] | None = None,
    ) -> None:
        super().__init__(rows)
        self.text = text
        self.files = dict(files or {})

    def __repr__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        return bool(self.text) or len(self) > 0

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Report) and self.text != other.text:
            return False
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other


class UserError(ValueError):
    """A mistake that the user can mend. The command line shows it without a traceback."""


class Diverged(UserError):
    """A loss or a weight is no longer finite."""


class Interrupted(KeyboardInterrupt):
    """Training was stopped, and saved. `overwriting`: the run that it replaces is still there."""

    def __init__(self, step: int, overwriting: bool) -> None:
        super().__init__(f"Saved step {step}.")
        self.overwriting = overwriting


def note(message: str) -> None:
    """Writes a message to stderr, above any progress bar."""
    tqdm.write(message, file=sys.stderr)


def note_lines(kind: str, numbers: Sequence[int]) -> None:
    if not numbers:
        return
    named = ", ".join(map(str, numbers[:_LINES_NAMED]))
    if len(numbers) > _LINES_NAMED:
        named += f" and {len(numbers) - _LINES_NAMED:,} more"
    noun = "line" if len(numbers) == 1 else "lines"
    note(f"{kind}: {noun} {named}.")


def progress(items: Iterable[Item], unit: str) -> Iterable[Item]:
    """Shows a bar once the work has taken two seconds. A log file gets a few lines a minute."""
    pause = 0.2 if sys.stderr.isatty() else 10
    return tqdm(items, unit=f" {unit}", delay=2, leave=False, mininterval=pause)


def import_code(name: str) -> Any:
    """`module` or `module:name`. TensorFlow reads these variables when it is first imported."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # Otherwise each step returns its large buffers to the system, and faults them in again.
    os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
    # Otherwise it takes a GPU's whole memory.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    if HIDES_IMPORT_LOGS.get() and os.environ["TF_CPP_MIN_LOG_LEVEL"] == "3":
        with _without_stderr():  # Its libraries log while they load, before they read that level.
            return pkgutil.resolve_name(name)
    return pkgutil.resolve_name(name)


@contextlib.contextmanager
def _without_stderr() -> Iterator[None]:
    kept = os.dup(2)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def format_table(rows: Sequence[Sequence[str]]) -> str:
    """Aligns the first column to the left and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)
