"""Giving the model small background tasks, whose answers are held to a JSON Schema."""

import time
from contextlib import aclosing
from typing import TypeVar

from pydantic import BaseModel
from pydantic_core import from_json

from psyche.elpis.backend import Backend, Prompt, Sampling
from psyche.learning import prompts
from psyche.learning.prompts import TaskName
from psyche.types.completions import Controls, Turn
from psyche.types.events import ReplyEnded, TextDelta
from psyche.types.knowledge import Cost

Answer = TypeVar("Answer", bound=BaseModel)


class BackgroundModel:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self._tokens = 0
        self._counting_since = time.monotonic()

    def take_cost(self) -> Cost:
        """The tokens and time spent since the last call. Both counts then start again."""
        cost = Cost(self._tokens, time.monotonic() - self._counting_since)
        self._tokens, self._counting_since = 0, time.monotonic()
        return cost

    async def room(self, name: TaskName) -> int:
        """How many tokens the window has left for a request, after the task's prompt and answer."""
        window = (await self.backend.load()).window
        return window - prompts.task(name).tokens - await self.backend.measure(_prompt(name, ""))

    async def ask(self, name: TaskName, request: str, shape: type[Answer]) -> Answer | None:
        """The model's answer, or None if the request does not fit the window or the answer its shape."""
        if sum(await self.backend.count([request])) >= await self.room(name):
            return None
        # A penalty for repeating would make the model misquote, and a server may have one by default.
        controls = Controls(schema=shape.model_json_schema(), presence_penalty=0)
        sampling, text = Sampling(prompts.task(name).tokens, temperature=0, controls=controls), ""
        async with aclosing(self.backend.generate(_prompt(name, request), sampling)) as events:
            async for event in events:
                if isinstance(event, TextDelta):
                    text += event.text
                elif isinstance(event, ReplyEnded):
                    self._tokens += event.usage.spent
        try:  # An answer may be cut short, and a server that ignores the schema may put words around it.
            return shape.model_validate(from_json(text[text.index("{") :], allow_partial=True))
        except ValueError:
            return None


def _prompt(name: TaskName, request: str) -> Prompt:
    task = prompts.task(name)
    examples = (
        turn
        for asked, answered in task.examples
        for turn in (Turn("user", asked), Turn("assistant", answered))
    )
    return Prompt((Turn("system", task.instructions), *examples, Turn("user", request)), lane="background")
