import asyncio
from contextlib import asynccontextmanager

import pytest

from psyche.agent.toolbox import builtin_toolbox
from psyche.agent.workspace import Workspace
from psyche.elpis.remote.listing import models_on_server
from psyche.tui.app import PsycheApp
from psyche.tui.launch import Launch
from tests.support.minds import until


class Screen:
    """The real app at 80x24, without a terminal."""

    def __init__(self, app, pilot):
        self.app, self.pilot, self.chat = app, pilot, app.chat
        self.press = pilot.press

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def shows(self, text):
        try:
            await until(lambda: text in self.text, seconds=30)
        except TimeoutError:
            pytest.fail(f"never saw {text!r} in:\n{self.text}")

    async def send(self, text):
        self.chat.message_box.insert(text)
        await self.press("enter")

    async def finish_enqueued_work(self):
        finished = asyncio.Event()

        async def mark():
            finished.set()

        self.chat.tasks.enqueue(mark)
        await until(finished.is_set)


@pytest.fixture
def launch():
    @asynccontextmanager
    async def launch(rig, *, first=False, toolbox=None):
        if not first:
            rig.home.welcomed.touch()
        app = PsycheApp(
            rig.mind,
            Launch(rig.home, rig.settings, Workspace("."), toolbox or builtin_toolbox(), models_on_server),
        )
        async with app.run_test(size=(80, 24), notifications=True) as pilot:
            await until(lambda: app.chat.session.episode_id)
            yield Screen(app, pilot)

    return launch
