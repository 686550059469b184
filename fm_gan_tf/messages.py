"""What the program tells its user: results, messages and errors."""

import os
import pkgutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
_LINES_NAMED = 10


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
        self.text, self.files = text, dict(files or {})

    def __repr__(self) -> str:
        return self.text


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
    if numbers:
        more = f" and {len(numbers) - _LINES_NAMED:,} more" * (len(numbers) > _LINES_NAMED)
        named = ", ".join(map(str, numbers[:_LINES_NAMED]))
        note(f"{kind}: line{'s' * (len(numbers) > 1)} {named}{more}.")


def progress(items: Iterable[Item], unit: str) -> Iterable[Item]:
    """Shows a bar once the work has taken two seconds. A log file gets a few lines a minute."""
    pause = 0.2 if sys.stderr.isatty() else 10
    return tqdm(items, unit=f" {unit}", delay=2, leave=False, mininterval=pause)


def import_code(name: str) -> Any:
    """`module:name`. TensorFlow reads these variables when it is first imported."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # Otherwise each step returns its large buffers to the system, and faults them in again.
    os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # or it takes a GPU's whole memory
    kept = os.dup(2)  # its libraries log while they load, before they read their log level
    with open(os.devnull, "w") as nowhere:
        if os.environ["TF_CPP_MIN_LOG_LEVEL"] == "3":
            os.dup2(nowhere.fileno(), 2)
    try:
        return pkgutil.resolve_name(name)
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def format_table(rows: Sequence[Sequence[str]]) -> str:
    """Aligns the first column to the left and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in rows
    )
