"""Reading a followed file, off the event loop."""

import asyncio
import stat
from pathlib import Path

from psyche.mnemosyne.documents import cutting, pdf_worker
from psyche.types.errors import UnreadableError, WorkerError
from psyche.workers.process import Process

MAX_TEXT_BYTES = 5_000_000
PDF_SECONDS = 120

_TOO_LONG = f"It has over {MAX_TEXT_BYTES // 10**6} MB of text. Split it."


class Reader:
    def __init__(self, log_file: Path) -> None:
        self._log_file = log_file
        self._pdf_worker: Process | None = None

    async def read(self, path: Path) -> cutting.Contents:
        """Raises `UnreadableError`, which says why."""
        try:
            if not stat.S_ISREG(path.stat().st_mode):
                raise UnreadableError("It is not a regular file.")
            is_pdf = path.suffix.lower() == ".pdf"
            text = await (self._read_pdf(path) if is_pdf else asyncio.to_thread(_read_text, path))
            return await asyncio.to_thread(cutting.of_file, path.name, text)
        except OSError as error:
            raise UnreadableError(f"{error.strerror}.") from None

    async def close(self) -> None:
        """Ends the PDF worker, until another PDF needs it."""
        if worker := self._pdf_worker:
            self._pdf_worker = None
            await worker.stop()

    async def _read_pdf(self, path: Path) -> str:
        if self._pdf_worker is None:
            self._pdf_worker = await Process.start("PDF", pdf_worker.MODULE, self._log_file)
            self._pdf_worker.lower_priority()
        try:
            async with asyncio.timeout(PDF_SECONDS):
                text = await self._pdf_worker.call(pdf_worker.ReadPdf(path))
        except (TimeoutError, WorkerError):
            await self.close()
            raise UnreadableError("It took too much time or memory. Split it, or save it as text.") from None
        if len(text) > MAX_TEXT_BYTES:
            raise UnreadableError(_TOO_LONG)
        return text


def _read_text(path: Path) -> str:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise UnreadableError(_TOO_LONG)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UnreadableError("It is not UTF-8 text. Save it as UTF-8.")
    return text
