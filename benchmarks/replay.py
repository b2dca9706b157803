"""Keeping a model's answers in a file, so that they can be given again."""

import asyncio
import json
from contextlib import aclosing
from pathlib import Path

from psyche.types.events import ReplyEnded, TextDelta, Usage


class Replaying:
    """Stands before a backend, and counts the tokens that it reads and writes."""

    def __init__(self, backend, file: Path | None, *, has_model: bool) -> None:
        self._backend, self._file, self._has_model = backend, file, has_model
        lines = file.read_text().splitlines() if file and file.exists() else []
        self._answers = {record["request"]: record for record in map(json.loads, lines)}
        self.read = self.written = 0

    def __getattr__(self, name: str):
        return getattr(self._backend, name)

    async def generate(self, prompt, sampling):
        request = prompt.turns[-1].content
        if request not in self._answers:
            self._answers[request] = await self._ask(prompt, sampling)
            if self._file:
                with self._file.open("a") as file:
                    file.write(json.dumps(self._answers[request], ensure_ascii=False) + "\n")
        record = self._answers[request]
        read, written = await self.count([request, record["answer"]])
        self.read, self.written = self.read + read, self.written + written
        yield TextDelta(record["answer"])
        yield ReplyEnded("stop", Usage(read, 0, written), 0.0)

    async def _ask(self, prompt, sampling) -> dict:
        """With no model, the request is printed, and its answer is read as a line of standard input."""
        if not self._has_model:
            request = prompt.turns[-1].content
            return {"request": request, "answer": await asyncio.to_thread(input, f"{request}\nAnswer:\n")}
        async with aclosing(self._backend.generate(prompt, sampling)) as events:
            answer = "".join([event.text async for event in events if isinstance(event, TextDelta)])
        return {"request": prompt.turns[-1].content, "answer": answer}
