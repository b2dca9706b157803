"""The PDF worker. A PDF can take any amount of time and memory, so each is read in this child process."""

from dataclasses import dataclass
from pathlib import Path

from psyche import pdf
from psyche.types.errors import UnreadableError
from psyche.workers.job import Job
from psyche.workers.wire import Request

MODULE = __name__


@dataclass(frozen=True)
class ReadPdf(Request[str]):
    path: Path


class Service:
    def handle(self, request: ReadPdf, job: Job) -> None:
        try:
            job.send(pdf.read_text(request.path))
        except OSError as error:
            raise UnreadableError(f"{error.strerror}.") from None
