"""The real `psyche` in a real pseudo-terminal."""

import os
import sqlite3
import sys
import time
from contextlib import closing, contextmanager, suppress

import pexpect
import psutil
import pyte

from psyche.home import Home

PSYCHE = (sys.executable, "-m", "psyche")
CTRL_C, CTRL_J, ENTER, ESC = "\x03", "\n", "\r", "\x1b"


class _Screen(pyte.Screen):
    def report_device_status(self, *args, **kwargs): ...
    def select_graphic_rendition(self, *args, **kwargs): ...


class Terminal:
    def __init__(self, *arguments, program=PSYCHE, environment=None, first_run=False, **settings):
        """Settings are given as section__key=value. Only a `first_run` gets the welcome."""
        if not first_run:
            Home.locate().create()
            Home.locate().welcomed.touch()
        variables = os.environ | {f"PSYCHE_{key.upper()}": str(value) for key, value in settings.items()}
        variables |= {"TERM": "xterm-256color", "LANG": "C.UTF-8", **(environment or {})}
        command, *rest = map(str, [*program, *arguments])
        self.child = pexpect.spawn(command, rest, env=variables, dimensions=(24, 80))
        self.child.delaybeforesend = None
        self.process = psutil.Process(self.child.pid)
        self.raw = bytearray()
        self._shown = 0
        self._screen = _Screen(80, 24)
        self._stream = pyte.ByteStream(self._screen)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.close(force=True)

    @property
    def lines(self):
        """Worked out only when asked for, because this emulator is far slower than a real terminal."""
        self._stream.feed(bytes(self.raw[self._shown :]))
        self._shown = len(self.raw)
        return self._screen.display

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def status(self):
        return self.lines[-1]

    def pump(self, seconds=0.02):
        with suppress(pexpect.TIMEOUT, pexpect.EOF):
            self.raw += self.child.read_nonblocking(1 << 16, seconds)

    def drain(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.pump(left)

    @contextmanager
    def suspended(self):
        self.process.suspend()
        try:
            yield
        finally:
            self.process.resume()

    def wait(self, condition, seconds=180):
        """For some text, or until a function is true. The limit only keeps a failure from hanging the run."""
        deadline = time.monotonic() + seconds
        while not (condition in self.text if isinstance(condition, str) else condition()):
            assert time.monotonic() < deadline, f"never saw {condition!r} in:\n{self.text}"
            self.pump()

    def press(self, keys):
        self.child.send(keys)

    def paste(self, text):
        data = f"{ESC}[200~{text.replace(chr(10), ENTER)}{ESC}[201~".encode()
        for start in range(0, len(data), 1000):
            self.child.send(data[start : start + 1000])

    def say(self, text):
        self.press(text + ENTER)

    def wait_for_exit(self):
        self.wait(lambda: not self.child.isalive())
        self.pump()
        return self.child.exitstatus

    def worker(self, module):
        return next(
            (p for p in self.process.children(recursive=True) if module in " ".join(p.cmdline())), None
        )


def query(home, sql):
    with closing(sqlite3.connect(home.database)) as database:
        return database.execute(sql).fetchall()


def gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
