"""A service for the tests of the worker mechanism."""

import os
import signal
import time
from pathlib import Path

from psyche.types.errors import ModelError


class Service:
    def handle(self, request, job):
        match request:
            case ("count", limit):
                for number in range(limit):
                    job.send(number)
            case ("print", text):
                print(text, flush=True)
                job.send(os.getpid())
            case ("refuse", text):
                raise ModelError(text)
            case ("fault", text):
                raise KeyError(text)
            case ("crash",):
                os.kill(os.getpid(), signal.SIGSEGV)
            case ("write", path):
                with job.exit_lock:
                    job.send(os.getpid())
                    time.sleep(0.3)
                    Path(path).write_text("whole")
