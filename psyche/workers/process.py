"""One child process of a worker, seen from the parent."""

import asyncio
import itertools
import os
import pickle
import signal
import sys
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from psyche.types.errors import WorkerError
from psyche.workers.wire import HEADER, FrameKind, Request, frame

Answer = TypeVar("Answer")

_GRACE_SECONDS = 3
_NICENESS = 10
_QUIET_LIBRARIES = {
    "ANONYMIZED_TELEMETRY": "False",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "TOKENIZERS_PARALLELISM": "false",
}
_BLANK_MEMORY = {
    "GLIBC_TUNABLES": "glibc.malloc.perturb=255:glibc.malloc.tcache_count=0",  # Its cache skips the filling.
    "MallocScribble": "1",  # For macOS.
}
"""An environment in which `malloc` overwrites memory before it hands it out again."""


class Process:
    def __init__(self, name: str, child: asyncio.subprocess.Process) -> None:
        assert child.stdin is not None
        assert child.stdout is not None
        self._name = name
        self._child = child
        self._requests = child.stdin
        self._call_ids = itertools.count()
        self._calls: dict[int, asyncio.Queue[tuple[int, Any]]] = {}
        self._reader = asyncio.create_task(self._read(child.stdout))
        self.death: WorkerError | None = None
        self.on_idle_death: Callable[[WorkerError], None] = lambda _: None
        """Called if the process dies while no call is in progress to raise the error."""

    @classmethod
    async def start(cls, name: str, module: str, log: Path, *, blank_memory: bool = False) -> Self:
        command = [sys.executable, "-P", "-m", "psyche.workers.child", module]
        with log.open("ab") as errors:
            child = await asyncio.create_subprocess_exec(
                *command,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=errors,
                env={**os.environ, **_QUIET_LIBRARIES, **(_BLANK_MEMORY if blank_memory else {})},
                # A separate process group keeps the terminal's signals from the child. A new session would
                # too, but Linux would then ignore the child's niceness.
                process_group=0,
            )
        return cls(name, child)

    def lower_priority(self) -> None:
        if self.death:  # Its id may be another's by now.
            return
        with suppress(ProcessLookupError, PermissionError):
            os.setpriority(os.PRIO_PROCESS, self._child.pid, _NICENESS)

    async def stream(self, request: Request[Answer]) -> AsyncGenerator[Answer]:
        """Yields a request's answers. Closing or cancelling the stream stops the job, without waiting."""
        if self.death:
            raise self.death
        call_id = next(self._call_ids)
        answers = self._calls[call_id] = asyncio.Queue()
        self._send(FrameKind.REQUEST, call_id, request)
        kind: int = FrameKind.ANSWER
        try:
            while kind == FrameKind.ANSWER:
                kind, value = await answers.get()
                if kind == FrameKind.ANSWER:
                    yield value
                elif kind == FrameKind.FAILED:
                    raise value
        finally:
            del self._calls[call_id]
            if kind == FrameKind.ANSWER:
                self._send(FrameKind.CANCEL, call_id)

    async def call(self, request: Request[Answer]) -> Answer:
        """Returns the answer to a request that has exactly one."""
        (answer,) = [answer async for answer in self.stream(request)]
        return answer

    async def stop(self) -> None:
        self.on_idle_death = lambda _: None
        self._requests.close()
        await asyncio.wait([self._reader], timeout=_GRACE_SECONDS)
        if not self._reader.done():
            with suppress(ProcessLookupError):
                self._child.kill()
            await self._reader

    def _send(self, kind: FrameKind, call_id: int, value: object = None) -> None:
        if not self._requests.is_closing():
            self._requests.write(frame(kind, call_id, value))

    async def _read(self, pipe: asyncio.StreamReader) -> None:
        with suppress(asyncio.IncompleteReadError):
            while True:
                kind, call_id, length = HEADER.unpack(await pipe.readexactly(HEADER.size))
                payload = await pipe.readexactly(length)
                if call_id in self._calls:
                    self._calls[call_id].put_nowait((kind, pickle.loads(payload)))
        self._requests.close()
        code = await self._child.wait()
        cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        self.death = WorkerError(f"The {self._name} process stopped ({cause}). It starts again when needed.")
        for answers in self._calls.values():
            answers.put_nowait((FrameKind.FAILED, self.death))
        if not self._calls:
            self.on_idle_death(self.death)
