from collections import deque

import pytest

from psyche.agent.approval import Approver
from psyche.agent.loop import Agent
from psyche.agent.toolbox import builtin_toolbox
from psyche.agent.workspace import Workspace
from psyche.types.events import ToolEnded
from tests.support.scripted import call


class Hands:
    """The real agent and tools, with a scripted model and a scripted user who says no by default."""

    def __init__(self, rig, folder, toolbox):
        self.rig, self.folder = rig, folder
        self.questions, self.answers, self.events = [], deque(), []
        self.private = False
        self.agent = Agent(
            rig.mind,
            toolbox,
            rig.settings.tools,
            Workspace(folder),
            Approver(self._ask),
            is_private=lambda: self.private,
        )

    async def _ask(self, request):
        self.questions.append(request)
        answer = self.answers.popleft() if self.answers else "no"
        return await answer() if callable(answer) else answer

    async def say(self, text="Go"):
        message_id = await self.rig.mind.send(self.rig.episode, text, "test")
        await self.agent.run(message_id, self.events.append, thinking=False)

    async def use(self, name, /, answer=None, **arguments):
        self.answers.extend([answer] if answer else [])
        self.rig.backend.replies.append([call(name, **arguments)])
        await self.say()
        return next(event.result for event in reversed(self.events) if isinstance(event, ToolEnded))


@pytest.fixture
def equip(tmp_path):
    (tmp_path / "work").mkdir()
    return lambda rig, toolbox=None: Hands(rig, tmp_path / "work", toolbox or builtin_toolbox())


@pytest.fixture
def hands(rig, equip):
    return equip(rig)
