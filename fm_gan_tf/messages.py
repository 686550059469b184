"""What the program tells its user, other than results."""

import sys
from collections.abc import Sequence

from tqdm import tqdm


class UserError(ValueError):
    """A mistake that the user can mend. The command line shows it without a traceback."""


def note(message: str) -> None:
    """Writes a message to stderr, above any progress bar."""
    tqdm.write(message, file=sys.stderr)


def format_table(rows: Sequence[Sequence[str]]) -> str:
    """Aligns the first column to the left and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in rows
    )
