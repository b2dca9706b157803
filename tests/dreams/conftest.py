import asyncio

import pytest


@pytest.fixture
async def wait(monkeypatch):
    """Lets simulated seconds pass on the event loop's clock."""
    loop, now = asyncio.get_running_loop(), [0.0]
    monkeypatch.setattr(loop, "time", lambda: now[0])

    async def wait(rig, seconds):
        for _ in range(seconds):
            await rig.settle()
            now[0] += 1
        await rig.settle()

    return wait
