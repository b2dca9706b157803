"""Giving the model small background tasks, and testing whether its judgement on each can be trusted."""

import re
import time
from contextlib import aclosing

from psyche.elpis.backend import Backend, Prompt, Sampling
from psyche.event_bus import EventBus
from psyche.learning import prompts
from psyche.learning.prompts import TaskName
from psyche.types.completions import Turn
from psyche.types.events import ReplyEnded, TextDelta
from psyche.types.knowledge import Cost

_REQUESTS_PER_ALLOWED_MISTAKE = 5


class BackgroundModel:
    def __init__(self, backend: Backend, bus: EventBus) -> None:
        self.backend = backend
        self._bus = bus
        self._exam_results: dict[tuple[str, str], bool] = {}
        self._tokens = 0
        self._counting_since = time.monotonic()

    def take_cost(self) -> Cost:
        """The tokens and time spent since the last call. Both counts then start again."""
        cost = Cost(self._tokens, time.monotonic() - self._counting_since)
        self._tokens, self._counting_since = 0, time.monotonic()
        return cost

    async def trusted(self, name: TaskName) -> bool:
        """Whether the model passes this task's exam, which each model takes once in a run.

        Text that a model writes can be checked against the user's words, but its judgements cannot. So they
        count only if it passes.
        """
        exam, mistakes = prompts.task(name).exam, 0
        for request, pattern in exam:
            key = self._bus.status.model, request
            if key not in self._exam_results:
                self._exam_results[key] = bool(re.match(pattern, await self.ask(name, request)))
            if not self._exam_results[key]:
                mistakes += 1
            if mistakes > len(exam) // _REQUESTS_PER_ALLOWED_MISTAKE:
                return False
        return True

    async def room(self, name: TaskName) -> int:
        """How many tokens the window has left for a request, after the task's prompt and answer."""
        window = (await self.backend.load()).window
        return window - prompts.task(name).tokens - await self.backend.measure(_prompt(name, ""))

    async def ask(self, name: TaskName, request: str) -> str:
        """The model's answer to a request, or an empty string if the request does not fit the window.

        A server may ignore the task's grammar, so the answer can be any text.
        """
        task, answer = prompts.task(name), ""
        if sum(await self.backend.count([request])) >= await self.room(name):
            return answer
        sampling = Sampling(task.tokens, temperature=0, grammar=task.grammar)
        async with aclosing(self.backend.generate(_prompt(name, request), sampling)) as events:
            async for event in events:
                if isinstance(event, TextDelta):
                    answer += event.text
                elif isinstance(event, ReplyEnded):
                    self._tokens += event.usage.spent
        return answer.strip()


def _prompt(name: TaskName, request: str) -> Prompt:
    task = prompts.task(name)
    examples = (
        turn
        for asked, answered in task.examples
        for turn in (Turn("user", asked), Turn("assistant", answered))
    )
    return Prompt((Turn("system", task.instructions), *examples, Turn("user", request)), lane="background")
