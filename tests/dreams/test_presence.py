"""What one connection does to another's background work, which should be nothing."""

import asyncio

import pytest

from psyche.mind.client import MindClient
from psyche.types.calls import ToolResult
from psyche.types.events import Compacted, DreamStarted
from tests.support.minds import Rig
from tests.support.scripted import HANG, call


async def open_window(rig, *, private=False):
    client = MindClient(rig.shared)
    episode = await (client.open_private() if private else client.open_episode())
    await client.set_active_episode(episode, rig.options)
    return client, episode


async def stops_and_leaves(client, episode):
    await client.pause_background()
    await client.aclose()


@pytest.mark.parametrize("private", [False, True], ids=["ordinary", "private"])
@pytest.mark.parametrize("then", [None, stops_and_leaves], ids=["stays", "stops and leaves"])
async def test_a_compaction_that_is_due_runs_though_a_second_window_opens(home, private, then):
    async with Rig(home, window=1000, dreams={"enabled": False}) as rig:
        await rig.attend()
        rig.backend.summaries.extend([[gate := asyncio.Event(), "Topics: Tea."]] * 2)
        while rig.bus.status.activity != "summarising":
            await rig.say("filler " * 50)
            await rig.settle()
        other = await open_window(rig, private=private)
        if then:
            await then(*other)
        await rig.settle()
        gate.set()
        await rig.settle()
        assert rig.seen(Compacted) == [Compacted(rig.episode)]
        # Closing a private episode takes the model for a moment, so that summary is begun again.
        assert len(rig.backend.summaries) == (0 if private and then else 1)


async def test_a_private_window_pauses_nobodys_learning_and_alone_causes_none(rig, wait):
    await rig.say("I live in Leeds.")
    await open_window(rig, private=True)
    await wait(rig, 300)
    assert await rig.facts() == {}

    await rig.attend()
    client, episode = await open_window(rig, private=True)
    _ = [event async for event in client.respond(await client.send(episode, "Hi", "test"), rig.options)]
    await wait(rig, 65)
    assert await rig.facts() == {"I live in Leeds.": "current"}


@pytest.mark.parametrize(
    "ending", ["finished", "stopped", "a tool that never answers", "a tool that is cancelled"]
)
async def test_background_work_resumes_by_itself_however_a_turn_ends(rig, wait, ending):
    await rig.attend()
    request = call("search")
    rig.backend.replies.append({"finished": "Noted.", "stopped": ["Half", HANG]}.get(ending, [request]))
    turn = asyncio.create_task(rig.say("I live in Leeds, and have done for years."))
    await rig.settle()
    turn.cancel()
    if ending == "a tool that is cancelled":
        await rig.mind.report(request.call.id, ToolResult("cancelled", "", ""))
    await wait(rig, 125)
    assert "Leeds" in rig.backend.warmed[-1].turns[1].content
    assert rig.seen(DreamStarted)


async def test_nothing_is_read_ahead_between_a_call_and_its_result(rig):
    await rig.attend()
    await rig.settle()
    rig.backend.warmed.clear()
    rig.backend.replies.append([call("search")])
    await rig.say("Look")
    await rig.mind.user_active()
    await rig.settle()
    assert not rig.backend.warmed
