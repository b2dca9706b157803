import asyncio
import stat
from contextlib import chdir

import pytest

from psyche import event_bus
from psyche.clients.operations import perform
from psyche.config import Settings
from psyche.host import host
from psyche.mind import reply_buffer
from psyche.types.calls import Options
from psyche.types.errors import ConfigError, InputError, LinkError
from psyche.types.events import DreamDelta, Erased, TextDelta, ThoughtDelta
from psyche.types.messages import EVERYTHING
from tests.support.minds import Rig, until
from tests.support.scripted import HANG
from tests.support.serving import hosted


def settings(**sections):
    return Settings.model_validate({"model": {"name": "scripted"}} | sections)


async def test_two_clients_share_a_memory_but_not_an_episode(rig):
    async with hosted(rig) as connect, connect() as one, connect() as other:
        assert not rig.home.socket.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
        first = await one.open_episode()
        await one.send(first, "I keep bees.", "test")
        assert await other.open_episode() != first
        assert await other.memory.search("bees", 1)


async def test_a_client_that_vanishes_takes_its_reply_and_its_private_episode(rig):
    rig.backend.replies.append(["Half", HANG])
    async with hosted(rig) as connect:
        async with connect() as client:
            private = await client.open_private()
            reply = client.respond(await client.send(private, "Hi", "test"), Options())
            reading = asyncio.ensure_future(anext(reply))
            await until(lambda: rig.backend.generated)
            await reading
        await reply.aclose()
        await rig.say("The model is free.")
        with pytest.raises(InputError):
            await rig.mind.send(private, "Hi", "test")


async def test_a_conflict_is_explained_and_other_settings_are_warned_of(rig):
    warnings = []
    async with hosted(rig) as connect:
        async with connect(settings(model={"name": "other"}), model_required=True) as client:
            assert (await client.status()).model == "other"
        await rig.say("Hi")
        async with connect(settings(mood={"enabled": False}), warnings.append) as client:
            assert (await client.status()).model == "other"
        for handshake, cause in (
            ({"model_required": True}, "uses other, not scripted"),
            ({"version": "0"}, "Another version"),
            ({"settings": settings(model={"url": "http://localhost:1"})}, "model.url"),
        ):
            with pytest.raises(ConfigError, match=cause):
                await connect(**handshake).__aenter__()
    assert ["`mood.enabled`" in warning for warning in warnings] == [True]


async def test_a_client_that_stops_reading_holds_up_nobody_and_loses_nothing(home):
    words = [f" w{number}" for number in range(20_000)]
    async with Rig(home, model={"name": "scripted", "max_reply_tokens": 30_000}) as rig:
        rig.backend.replies.append(words)
        async with hosted(rig) as connect, connect() as slow, connect() as other:
            reply = slow.respond(await slow.send(await slow.open_episode(), "Go on", "test"), Options())
            await anext(reply)
            for client in (other, slow):  # The same connection's other calls go on too.
                message_id = await client.send(await client.open_episode(new=True), "Hi", "test")
                assert TextDelta("Noted.") in [event async for event in client.respond(message_id, Options())]
            pieces = [event.text async for event in reply if isinstance(event, TextDelta)]
    assert "".join(pieces) == "".join(words)
    assert len(pieces) < 1000


async def test_a_reply_whose_events_cannot_be_joined_is_stopped_once_its_buffer_is_full(rig):
    rig.backend.replies.append([ThoughtDelta("Hm"), "so"] * reply_buffer.MAX_UNREAD)
    reply = await rig.respond("Go on")
    await anext(reply)
    await rig.say("The model is free.")
    with pytest.raises(LinkError, match="not being read"):
        _ = [event async for event in reply]


async def test_a_watcher_that_falls_behind_keeps_only_the_newest_events_and_any_erasure(rig):
    watcher = rig.mind.watch()
    await anext(watcher)
    for event in (Erased(), *(DreamDelta(str(number)) for number in range(5 * event_bus.MAX_UNREAD))):
        rig.bus.publish(event)
    unread = [await anext(watcher) for _ in range(event_bus.MAX_UNREAD)]
    assert (unread[0], unread[-1]) == (Erased(), event)
    await watcher.aclose()


async def test_a_connection_that_never_sends_its_handshake_is_closed(rig, monkeypatch):
    async with hosted(rig):
        monkeypatch.setattr(host, "HANDSHAKE_SECONDS", 0.01)
        with chdir(rig.home.data):
            reader, writer = await asyncio.open_unix_connection(rig.home.socket.name)
        assert await reader.read() == b""
        writer.close()


async def test_a_long_list_is_read_and_sent_in_parts_with_other_work_between(rig):
    await rig.live([f"Message {number}" for number in range(2000)], sleep=False)
    parts = [part async for part in perform(rig.mind, "memory.latest", {"wanted": {}})]
    assert max(len(memories) for _, memories in parts) == 200

    listing = asyncio.create_task(rig.mind.memory.latest(EVERYTHING))
    turns = 0
    while not listing.done():
        turns += 1
        await asyncio.sleep(0)
    assert turns >= 10
    async with hosted(rig) as connect, connect() as client:
        assert await client.memory.latest(EVERYTHING) == listing.result()
