"""Stands between Psyche and a server's program: `supervisor.py VARIABLES PROGRAM [ARGUMENT...]`.

It runs as the leader of a process group, and kills that group when its standard input closes, which even
`kill -9` of Psyche brings about. It passes on only JSON-RPC requests and responses, so that a noisy server
costs the chat nothing. Its own standard error carries one report, in JSON, if the server stops by itself.

VARIABLES is a JSON list of the names in the environment to pass on, because Python adds some of its own.
Only the standard library is imported, so that this starts at once.
"""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

MAX_MESSAGE_BYTES = 8_000_000

_CHUNK_BYTES = 65_536
_KEPT_ERROR_BYTES = 2000
_PAUSE_SECONDS = 0.01
"""A pause after each chunk and message, so that a flood fills its pipe and waits instead of taking a core."""
_GRACE_SECONDS = 0.7


class _Supervisor:
    def __init__(self, server: subprocess.Popen[bytes]) -> None:
        assert server.stdin is not None
        assert server.stdout is not None
        assert server.stderr is not None
        self._server = server
        self._input, self._output, self._errors = server.stdin, server.stdout, server.stderr
        self._unsent: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._endings: queue.SimpleQueue[str] = queue.SimpleQueue()
        """Why the server has to end. Empty if Psyche wants it to."""
        self._last_errors = b""

    def run(self) -> NoReturn:
        # A handler, because the server would inherit an ignored signal.
        signal.signal(signal.SIGTERM, lambda *_: self._endings.put(""))
        readers = [_start(self._relay_output), _start(self._keep_last_errors)]
        for work in (self._read_input, self._write_input, self._wait_for_exit):
            _start(work)
        try:
            if reason := self._endings.get():
                for reader in readers:
                    reader.join(_GRACE_SECONDS)
                _report(reason, self._last_errors)
            self._allow_time_to_exit()
            os.killpg(0, signal.SIGTERM)
            self._allow_time_to_exit()
        finally:
            os.killpg(0, signal.SIGKILL)
        sys.exit(1)

    def _allow_time_to_exit(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._server.wait(_GRACE_SECONDS)

    def _wait_for_exit(self) -> None:
        code = self._server.wait()
        self._endings.put(f"stopped ({signal.strsignal(-code) if code < 0 else f'exit code {code}'})")

    def _read_input(self) -> None:
        """Never waits for the server, so that Psyche's end is noticed even if the server reads nothing."""
        with suppress(OSError):
            while chunk := os.read(0, _CHUNK_BYTES):
                self._unsent.put(chunk)
        self._endings.put("")
        self._unsent.put(b"")

    def _write_input(self) -> None:
        with suppress(OSError), self._input:
            while chunk := self._unsent.get():
                self._input.write(chunk)
                self._input.flush()

    def _relay_output(self) -> None:
        unfinished = bytearray()
        while chunk := os.read(self._output.fileno(), _CHUNK_BYTES):
            unfinished += chunk
            if len(unfinished) > MAX_MESSAGE_BYTES:
                self._endings.put(f"was stopped for sending over {MAX_MESSAGE_BYTES // 10**6} MB at once")
                return
            if b"\n" not in chunk:
                continue
            lines, _, unfinished = unfinished.rpartition(b"\n")
            for message in _messages_among(bytes(lines)):
                with suppress(OSError):
                    sys.stdout.buffer.write(message)
                    sys.stdout.buffer.flush()
                time.sleep(_PAUSE_SECONDS)
            time.sleep(_PAUSE_SECONDS)

    def _keep_last_errors(self) -> None:
        while chunk := os.read(self._errors.fileno(), _CHUNK_BYTES):
            self._last_errors = (self._last_errors + chunk)[-_KEPT_ERROR_BYTES:]
            time.sleep(_PAUSE_SECONDS)


def _messages_among(lines: bytes) -> list[bytes]:
    """Leaves out notifications too, which have no id. Psyche acts on none."""
    kept = []
    for line in lines.split(b"\n") if b'"jsonrpc"' in lines else ():
        message = line[line.find(b"{") :]  # A stray print may have left its line open.
        with suppress(ValueError, RecursionError):
            if (
                b'"id"' in message
                and {"jsonrpc", "id"} <= json.loads(message.decode(errors="replace")).keys()
            ):
                kept.append(message + b"\n")
    return kept


def _report(reason: str, errors: bytes = b"") -> None:
    if len(errors) == _KEPT_ERROR_BYTES:  # A line that was cut could hold the end of a secret.
        errors = errors.partition(b"\n")[2]
    with suppress(OSError):
        os.write(2, json.dumps({"reason": reason, "errors": errors.decode(errors="replace")}).encode())


def _why_not_started(program: str, error: OSError) -> str:
    if not isinstance(error, FileNotFoundError):
        return f"{program} cannot be run ({error.strerror}). Check that it is an executable program"
    if " " in program:  # Not quoted, since its arguments may hold a secret.
        return f"{error.strerror}. `command` must be one program, with the rest in `args`"
    return f"{program} was not found. Install it, or give its full path as `command`"


def _start(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def _main(variables: str, *command: str) -> None:
    environment = {name: os.environ[name] for name in json.loads(variables)}
    pipe = subprocess.PIPE
    try:
        server = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)
    except OSError as error:
        _report(f"could not start: {_why_not_started(command[0], error)}")
    else:
        _Supervisor(server).run()


if __name__ == "__main__":
    _main(*sys.argv[1:])
