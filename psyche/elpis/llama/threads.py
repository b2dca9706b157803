"""How many threads the model computes on.

llama.cpp's threads spin while they wait for each other, so one that loses its core holds up the rest.
Beside a compiler, two threads on two cores can write a hundred times slower than one would.
"""

import os
import time
from collections.abc import Callable
from typing import NamedTuple

import psutil

_MAX_THREADS = 16
"""Generation is bound by memory bandwidth, so threads beyond this many only wait for each other."""
_SAMPLE_SECONDS = 0.3


class Clocks(NamedTuple):
    """Clock readings in seconds. This process's time and the idle time are summed over processors."""

    wall: float
    ours: float
    idle: float


def cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else _MAX_THREADS
    return min(psutil.cpu_count(logical=False) or 1, allowed, _MAX_THREADS)


def _read_clocks() -> Clocks:
    return Clocks(time.monotonic(), time.process_time(), psutil.cpu_times().idle)


class AdaptiveThreads:
    def __init__(self, limit: int, read: Callable[[], Clocks] = _read_clocks) -> None:
        self._limit = self._count = limit
        self._read = read
        self._last_reading = read()

    def count(self) -> int:
        """Returns how many threads to use: as many as the processors available in the last sample."""
        now = self._read()
        wall, ours, idle = (after - before for before, after in zip(self._last_reading, now, strict=True))
        if wall >= _SAMPLE_SECONDS:
            self._last_reading = now
            # A model that was mostly idle did not compete for processors, so its sample shows nothing.
            if ours >= wall / 3:
                self._count = max(1, min(self._limit, round((ours + idle) / wall)))
        return self._count
