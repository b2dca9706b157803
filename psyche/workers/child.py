"""A worker's end of the pipes: `python -m psyche.workers.child MODULE`.

MODULE defines a class `Service` with a method `handle(request, job)`. Requests are served one at
a time on the main thread, while a second thread listens for cancellations and for the parent's end.
"""

import functools
import gc
import importlib
import logging
import os
import pickle
import queue
import signal
import sys
import threading
from typing import Any, NoReturn

from psyche import log
from psyche.types.errors import PsycheError, WorkerError
from psyche.workers.job import CancelledError, Job
from psyche.workers.wire import HEADER, FrameKind, frame


class _Child:
    def __init__(self, module: str) -> None:
        self._module = module
        self._inbox = os.fdopen(os.dup(0), "rb")
        self._outbox = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # Whatever a library prints goes to the log, not into the frames.
        self._exit_lock = threading.Lock()
        self._jobs: dict[int, Job] = {}
        self._waiting: queue.SimpleQueue[tuple[int, bytes]] = queue.SimpleQueue()

    def run(self) -> NoReturn:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            # Exit on a new thread, because the signal may have interrupted the holder of the exit lock.
            signal.signal(number, lambda *_: threading.Thread(target=self._exit).start())
        threading.Thread(target=self._listen, daemon=True).start()
        while True:
            self._serve(*self._waiting.get())

    @functools.cached_property
    def _service(self) -> Any:
        """The module's Service, imported after the listener starts so that a slow import cannot outlive the
        parent.
        """
        gc.disable()  # Imports leave next to no garbage, and looking for it would slow them.
        try:
            return importlib.import_module(self._module).Service()
        except (ImportError, OSError, RuntimeError) as error:
            raise WorkerError(f"A library will not load: {error}. Install Psyche again.") from error
        finally:
            gc.freeze()
            gc.enable()

    def _serve(self, call_id: int, payload: bytes) -> None:
        job = self._jobs[call_id]
        try:
            job.check()
            self._service.handle(pickle.loads(payload), job)
            self._send(FrameKind.DONE, call_id)
        except CancelledError:
            self._send(FrameKind.DONE, call_id)
        except PsycheError as error:
            self._send(FrameKind.FAILED, call_id, error)
        except Exception as error:
            self._send(FrameKind.FAILED, call_id, WorkerError(log.explain(error)))
        del self._jobs[call_id]

    def _listen(self) -> None:
        while len(header := self._inbox.read(HEADER.size)) == HEADER.size:
            kind, call_id, length = HEADER.unpack(header)
            payload = self._inbox.read(length)
            if kind == FrameKind.REQUEST:
                self._jobs[call_id] = Job(
                    functools.partial(self._send, FrameKind.ANSWER, call_id), self._exit_lock
                )
                self._waiting.put((call_id, payload))
            elif job := self._jobs.get(call_id):
                job.cancel()
        self._exit()

    def _send(self, kind: FrameKind, call_id: int, value: object = None) -> None:
        try:
            self._outbox.write(frame(kind, call_id, value))
            self._outbox.flush()
        except BrokenPipeError:
            pass  # The parent has gone, and the listener is about to notice.

    def _exit(self) -> NoReturn:
        with self._exit_lock:
            os._exit(0)


if __name__ == "__main__":
    os.umask(0o077)
    logging.basicConfig(format=log.FORMAT)
    _Child(sys.argv[1]).run()
