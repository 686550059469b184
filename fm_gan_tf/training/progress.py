"""The clock of a training run, and its progress bar."""

import contextlib
import math
import sys
import time
from collections.abc import Iterator
from typing import Any

from tqdm import tqdm

from fm_gan_tf.messages import PULSE_SECONDS, pulse
from fm_gan_tf.training.settings import LoopSettings


class Clock:
    """Seconds of training, over all the commands of a run. Compiling is left out."""

    def __init__(self, seconds: float) -> None:
        self._origin = time.monotonic() - seconds
        self.start_stage()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._origin

    @property
    def pace(self) -> float | None:
        """Seconds for a step, with its share of evaluating and saving, once that is known."""
        return (self._latest - self._stage_began) / self._steps if self._steps else None

    def start_stage(self) -> None:
        """Forgets the pace, since the steps to come do other work."""
        self._stage_began = self._latest = self.seconds
        self._steps = 0

    def count(self, steps: int) -> None:
        """Records steps that have just run with nothing to compile."""
        self._steps += steps
        self._latest = self.seconds

    def discount(self, since: float, steps: int = 0) -> None:
        """Takes back the time that was spent compiling. Any steps in it count at the usual pace."""
        usual = min(steps * (self.pace or 0.0), self.seconds - since)
        self._origin = time.monotonic() - since - usual
        self._stage_began += usual
        self._latest += usual


class _Bar(tqdm):
    """tqdm's own estimate would take compiling for the speed of a step."""

    def __init__(self, clock: Clock, minutes: float | None, **options: Any) -> None:
        self._clock, self._budget = clock, 60 * (minutes or math.inf)
        super().__init__(**options)

    @property
    def format_dict(self) -> dict[str, Any]:
        estimate = ""
        if pace := self._clock.pace:
            left = min((self.total - self.n) * pace, max(self._budget - self._clock.seconds, 0))
            estimate = f"<{self.format_interval(left)}, {1 / pace:.2f} steps/s"
        return super().format_dict | {"estimate": estimate}


@contextlib.contextmanager
def progress_bar(clock: Clock, step: int, settings: LoopSettings, shown: bool) -> Iterator[tqdm]:
    minutes = settings.train_minutes
    # With a time limit, the share of the steps that is done says nothing.
    done = f" for at most {minutes:g} minutes: step {{n}}" if minutes else ": {n}/{total} |{bar}|"
    # A log file gets a few lines a minute, not five a second.
    interval = 0.2 if sys.stderr.isatty() else PULSE_SECONDS
    bar = _Bar(
        clock,
        minutes,
        initial=step,
        total=settings.train_steps,
        bar_format="Training" + done + " [{elapsed}{estimate}{postfix}]",
        mininterval=interval,
        miniters=1,
        disable=not shown,
    )
    with bar, pulse(lambda: bar.update(0)):
        yield bar
