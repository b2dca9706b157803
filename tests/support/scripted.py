"""A chat model that says what it is told to. One word is one token."""

import asyncio
import json
import re
from collections import deque
from typing import get_args

from psyche.elpis.backend import ModelInfo
from psyche.learning import prompts
from psyche.types.calls import ToolCall
from psyche.types.events import PromptProgress, ReplyEnded, TextDelta, ToolRequested, Usage
from psyche.types.knowledge import Trust
from tests.support import scripted_learning

HANG = object()
"""In a script: wait here until cancelled."""

SUMMARY = "Topics: They talked.\nFacts: The user said things.\nDecisions: None."
TASKS = {prompts.task(name).instructions: name for name in get_args(prompts.TaskName)}


def call(name, /, **arguments):
    return ToolRequested(ToolCall(name, arguments))


class ScriptedBackend:
    """Each queue holds scripts: a string, or a list of strings, events, errors, gates and HANG."""

    def __init__(self, bus, window):
        self.window = window
        self.closed, self.saved, self.kept = False, None, []
        self.replies, self.summaries, self.dreams = deque(), deque(), deque()
        self.trust = Trust.FULL
        """What it earns in the exam."""
        self.readings, self.digests, self.greetings = deque(), deque(), deque()
        """A reading is a list of facts, or a script. With none queued, it takes plain sentences for facts."""
        self.ways_to_read, self.part_notes = deque(), deque()
        """For a long text: "summary" or "lookup", and the notes on each part."""
        self.bearings = {}
        """By the earlier and the later fact."""
        self.generated, self.warmed, self.samplings = [], [], []
        self.on_generate = lambda prompt: None
        self.upcoming_lane_open = asyncio.Event()
        self.upcoming_lane_open.set()
        self._bus = bus

    @property
    def chat_prompts(self):
        return [prompt for prompt in self.generated if prompt.lane == "chat"]

    async def select(self, name):
        before = self._bus.status.model
        self._bus.update(model=name)
        return before

    async def close(self):
        self.closed = True

    async def keep_only(self, prompt):
        self.kept.append(prompt)

    async def save(self, prompt):
        self.saved = prompt

    async def load(self):
        self._bus.update(context_size=self.window)
        return ModelInfo(self.window)

    async def count(self, texts):
        return [len(text.split()) for text in texts]

    async def measure(self, prompt):
        return sum(len(turn.content.split()) + 2 for turn in prompt.turns)

    async def render(self, prompt):
        return "\n".join(f"<{turn.role}> {turn.content}" for turn in prompt.turns)

    async def warm(self, prompt):
        if prompt.lane == "upcoming":
            await self.upcoming_lane_open.wait()
        self.warmed.append(prompt)
        yield PromptProgress(0, 0)

    async def generate(self, prompt, sampling):
        roles = "".join(turn.role[0] for turn in prompt.turns)
        assert re.fullmatch("su(au|at+)*", roles)
        size = await self.measure(prompt)
        assert size < self.window
        self.generated.append(prompt)
        self.samplings.append(sampling)
        self.on_generate(prompt)
        yield PromptProgress(size, size)
        written = 0
        for step in self._steps(prompt):
            await asyncio.sleep(0)
            if written == sampling.max_tokens:
                yield ReplyEnded("length", Usage(size, 0, written), 1.0)
                return
            if step is HANG or isinstance(step, asyncio.Event):
                await (asyncio.Event() if step is HANG else step).wait()
            elif isinstance(step, Exception):
                raise step
            else:
                written += 1
                yield TextDelta(step) if isinstance(step, str) else step
        yield ReplyEnded("stop", Usage(size, 0, written), 1.0)

    def _steps(self, prompt):
        if prompt.lane == "chat":
            queue, default = self.replies, "Noted."
        elif (task := TASKS.get(prompt.turns[0].content)) in ("facts", "plain_facts"):
            return self._learning_steps(task, prompt.turns[-1].content)
        elif task == "digest":
            queue, default = self.digests, "?"
        elif task == "greeting":
            queue, default = self.greetings, "?"
        elif "Say what they want from the text" in prompt.turns[0].content:
            queue, default = self.ways_to_read, "lookup"
        elif "Earlier the user sent a long text" in prompt.turns[0].content:
            queue, default = self.ways_to_read, "other"
        elif "You take notes" in prompt.turns[0].content:
            queue, default = self.part_notes, "Nothing much."
        elif "Summarise" in prompt.turns[-1].content:
            queue, default = self.summaries, SUMMARY
        else:
            queue, default = self.dreams, "I dream of the sea."
        script = queue.popleft() if queue else default
        return re.findall(r"\s*\S+", script) if isinstance(script, str) else script

    def _learning_steps(self, task, request):
        if answer := scripted_learning.exam_answer(request, self.trust):
            return [answer]
        if request.startswith("COMPARE"):
            pair = tuple(scripted_learning.compared(request))
            return [
                json.dumps({"bearing": self.bearings.get(pair) or scripted_learning.plain_comparison(*pair)})
            ]
        reading = self.readings.popleft() if self.readings else scripted_learning.plain_reading(request)
        if not all(isinstance(one, dict) for one in reading):
            return reading
        return [json.dumps({"facts": reading if task == "facts" else [one["fact"] for one in reading]})]
