"""Runs a search's attempts on every core, until its time is up."""

import concurrent.futures
import os
from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

Result = TypeVar("Result")
_TICK = 0.05  # seconds


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Threads:
    """Jobs are given `stop`, an array of one flag that compiled loops can read."""

    def __init__(self, limit: float, clock: Callable[[], float], tick: Callable[[], None]) -> None:
        """`tick` is called several times a second while jobs run."""
        self._limit = limit
        self._clock = clock
        self._tick = tick
        self._started = clock()
        self._pool = concurrent.futures.ThreadPoolExecutor(cores())
        self.stop = np.zeros(1, np.uint8)
        self.seconds = 0.0
        self.out_of_time = False

    def run(self, jobs: Iterable[Callable[[np.ndarray], Result]]) -> list[Result]:
        """Each job's result. Once time is up, a job returns what it has."""
        futures = [self._pool.submit(job, self.stop) for job in jobs]
        while True:
            unfinished = concurrent.futures.wait(futures, timeout=_TICK).not_done
            self.seconds = self._clock() - self._started
            self._tick()
            if self.seconds >= self._limit:
                self.stop[0] = 1
                self.out_of_time = True
            if not unfinished:
                return [future.result() for future in futures]

    def close(self) -> None:
        self.stop[0] = 1
        self._pool.shutdown(cancel_futures=True)
