"""What a worker's code sees of the request it is serving."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager


class CancelledError(Exception):
    """The parent no longer wants this job's answers."""


class Job:
    def __init__(self, send: Callable[[object], None], exit_lock: AbstractContextManager[object]) -> None:
        self._send = send
        self._cancelled = threading.Event()
        self._on_cancel: Callable[[], None] = lambda: None
        self.exit_lock = exit_lock
        """A lock to hold around a write that must not be cut short. The worker takes it before exiting."""

    def send(self, value: object) -> None:
        self.check()
        self._send(value)

    def check(self) -> None:
        if self._cancelled.is_set():
            raise CancelledError

    def cancel(self) -> None:
        self._cancelled.set()
        self._on_cancel()

    def when_cancelled(self, callback: Callable[[], None]) -> None:
        """Registers a callback, which runs on another thread and so can interrupt a long native call."""
        self._on_cancel = callback
        self.check()
