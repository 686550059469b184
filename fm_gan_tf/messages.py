"""What the program tells its user, other than results."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from tqdm import tqdm

PULSE_SECONDS = 10.0
_pulses: list[threading.Thread] = []


class UserError(ValueError):
    """A mistake that the user can mend. The command line shows it without a traceback."""


class Interrupted(KeyboardInterrupt):
    """Training was stopped, and saved. `overwriting`: the run that it replaces is still there."""

    def __init__(self, step: int, overwriting: bool) -> None:
        super().__init__(f"Saved step {step}.")
        self.overwriting = overwriting


def note(message: str) -> None:
    """Writes a message to stderr, above any progress bar."""
    tqdm.write(message, file=sys.stderr)


@contextlib.contextmanager
def pulse(show: Callable[[], object]) -> Iterator[None]:
    """Calls `show` every few seconds as a sign of life, except while an inner pulse does."""
    over = threading.Event()

    def repeat() -> None:
        while not over.wait(PULSE_SECONDS):
            if _pulses[-1] is thread:
                show()

    thread = threading.Thread(target=repeat, daemon=True)
    _pulses.append(thread)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
        _pulses.remove(thread)


@contextlib.contextmanager
def phase(name: str) -> Iterator[None]:
    """Says what the program is doing, and says it again for as long as that lasts."""
    note(name)
    began = time.monotonic()
    with pulse(lambda: note(f"{name} ({time.monotonic() - began:.0f} s so far)")):
        yield


@contextlib.contextmanager
def quiet_imports() -> Iterator[None]:
    """TensorFlow's libraries log while they load, before they read their log level."""
    kept = os.dup(2)
    with open(os.devnull, "w") as nowhere:
        if os.environ.get("TF_CPP_MIN_LOG_LEVEL") == "3":
            os.dup2(nowhere.fileno(), 2)
    try:
        yield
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
