"""Textual's terminal driver, changed to report Esc quickly and to survive the terminal closing."""

import codecs
import io
import os
import select
import signal
import sys
import threading
from typing import Any

from textual import constants
from textual.drivers.linux_driver import LinuxDriver

from psyche.tui.terminal import kitty_keys
from psyche.tui.terminal.keyboard import Keyboard

_ESCAPE_SECONDS = 0.025
"""How long to wait for the rest of a sequence after ESC.

Textual's 100 ms would use up all the time that stopping a reply is allowed to take.
"""
_EXIT_CHECK_SECONDS = 0.1


class _UnfailingOutput(io.FileIO):
    def write(self, data: Any) -> int:
        """Ignores errors: if Textual's writing thread died, its queue would fill and block the event loop."""
        try:
            return super().write(data)
        except OSError:
            return len(data)


class Driver(LinuxDriver):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        assert sys.__stderr__ is not None
        output = _UnfailingOutput(sys.__stderr__.fileno(), "w", closefd=False)
        self._file = io.TextIOWrapper(io.BufferedWriter(output), encoding="utf-8", errors="replace")
        self.ready_for_input = threading.Event()
        """Input is not read until this is set, because Textual drops keys that precede the first screen."""
        if "ESCDELAY" not in os.environ:
            constants.ESCAPE_DELAY = _ESCAPE_SECONDS  # type: ignore[misc]

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        if not constants.DISABLE_KITTY_KEY:
            self.write(kitty_keys.ASK_FOR_REPORTS)
            self.flush()

    def run_input_thread(self) -> None:
        """A failure here ends the app as any other does. Textual would print it and exit with 0."""
        try:
            self._read_input()
        except Exception as error:
            self._app.call_later(self._app._handle_exception, error)

    def _read_input(self) -> None:
        keyboard = Keyboard()
        decode = codecs.getincrementaldecoder("utf-8")(errors="replace").decode
        timeout = _EXIT_CHECK_SECONDS
        while not self.exit_event.is_set():
            if not self.ready_for_input.wait(_EXIT_CHECK_SECONDS):
                continue
            readable, _, _ = select.select([self.fileno], [], [], timeout)
            data = self._read() if readable else b""
            if readable and not data:
                # The terminal has closed, and may not have sent a SIGHUP of its own.
                os.kill(os.getpid(), signal.SIGHUP)
                return
            for event in keyboard.feed(text) if (text := decode(data)) else keyboard.tick():
                self.process_message(event)
            timeout = constants.ESCAPE_DELAY if data else _EXIT_CHECK_SECONDS

    def _read(self) -> bytes:
        try:
            return os.read(self.fileno, 65536)
        except OSError:
            return b""
