"""What every client does alike. The MCP one speaks the SDK's pipes protocol in memory."""

import asyncio
import inspect
from contextlib import aclosing, nullcontext
from operator import attrgetter

import pytest

from psyche.clients.mcp_channel import McpChannel
from psyche.clients.operations import OPERATIONS
from psyche.clients.proxy import opened
from psyche.server import mcp_server
from psyche.server.remote_sessions import RemoteSessions
from psyche.types.calls import Options, ToolResult, ToolSchema
from psyche.types.errors import InputError, ModelError
from psyche.types.events import DreamEnded, MoodChanged, ReplyEnded, TextDelta, ThoughtDelta, ToolRequested
from psyche.types.messages import EVERYTHING, Attachment, MemoryFilter
from tests.support.minds import until
from tests.support.scripted import HANG, call
from tests.support.serving import Site, hosted, over_http


@pytest.fixture(params=["in process", "socket", "http", "mcp"])
async def client(request, rig):
    if request.param == "socket":
        async with hosted(rig) as connect, connect() as client:
            yield client
    elif request.param == "http":
        async with Site(rig) as site, over_http(site) as client:
            yield client
    elif request.param == "mcp":
        async with aclosing(RemoteSessions(lambda: nullcontext(rig.mind))) as sessions:
            server = mcp_server.build(rig.mind, sessions, rig.settings)
            async with opened(McpChannel(lambda: server, "it")) as client:
                yield client
    else:
        yield rig.mind


async def say(client, text, options=None, episode=None):
    message_id = await client.send(
        episode or await client.open_episode(), text, "test", [Attachment("a", "b")]
    )
    return [event async for event in client.respond(message_id, options or Options())]


def test_the_mind_has_every_operation_with_the_same_arguments(rig):
    for name, operation in OPERATIONS.items():
        wanted = list(inspect.signature(operation.function).parameters)[1:]
        assert list(inspect.signature(attrgetter(name)(rig.mind)).parameters)[: len(wanted)] == wanted


async def test_a_reply_streams_in_order_and_a_tool_goes_round(client, rig):
    rig.backend.replies.append([ThoughtDelta("Hm"), "é\n", " 😀", request := call("add", n=[1, {"a": None}])])
    tools = (ToolSchema("add", "Adds.", {"type": "object"}),)
    seen = await say(client, "Hi \ud800", Options(tools=tools), rig.episode)
    assert seen[2:5] == [ThoughtDelta("Hm"), TextDelta("é\n"), TextDelta(" 😀")]
    assert (seen[5], type(seen[6])) == (ToolRequested(request.call), ReplyEnded)
    assert rig.backend.generated[-1].tools == tools
    await client.report(request.call.id, ToolResult("ok", "two", "2"))
    assert await client.history.transcript(rig.episode) == await rig.mind.history.transcript(rig.episode)
    assert rig.messages[1].calls[0].result.output == "2"


async def test_results_arrive_as_they_left(client, rig):
    await rig.tell("My sister Ann lives in Leeds. I am so worried about her!", "I want to learn Welsh.")
    await say(client, "Where does my sister live?")
    for read in (
        lambda mind: mind.memory.latest(EVERYTHING),
        lambda mind: mind.memory.search("sister", 5, MemoryFilter("fact")),
        lambda mind: mind.memory.forget_candidates_for_text("Leeds"),
        lambda mind: mind.beliefs.report(),
        lambda mind: mind.beliefs.log(50),
        lambda mind: mind.mood.report(),
        lambda mind: mind.dreams(3),
        lambda mind: mind.history.episodes("", 9),
        lambda mind: mind.context(rig.episode, Options()),
        lambda mind: mind.personas.get("coach"),
        lambda mind: mind.status(),
    ):
        expected = await read(rig.mind)
        assert expected
        assert await read(client) == expected
    assert [line async for line in client.memory.export()] == await rig.exported()


async def test_failures_keep_their_kind_message_and_notes(client, rig):
    with pytest.raises(InputError, match="empty"):
        await say(client, " ")
    (error := ModelError("broken")).add_note("a note")
    rig.backend.replies.append(["Half", error])
    with pytest.raises(ModelError, match="broken") as caught:
        await say(client, "Hi")
    assert caught.value.__notes__ == ["a note"]


async def test_a_stop_keeps_the_text_so_far_and_can_be_taken_back_at_once(client, rig):
    rig.backend.replies.append(["Half", HANG])
    message_id = await client.send(rig.episode, "Hi", "test")
    async with aclosing(client.respond(message_id, Options())) as reply:
        async for event in reply:
            if isinstance(event, TextDelta):
                break
    await client.discard_last(rig.episode)
    assert rig.messages == []
    assert '"content": "Half", "thought": "", "status": "discarded"' in "".join(await rig.exported())
    assert TextDelta("Noted.") in await say(client, "Again")


async def test_a_watcher_hears_moods_and_dreams_but_no_private_mood(client, rig):
    seen = []

    async def watch():
        async for event in client.watch():
            seen.append(event)

    watching = asyncio.create_task(watch())
    await until(lambda: seen)
    await say(client, "I am so happy, this is wonderful!!", episode=await client.open_private())
    await rig.say("I keep bees.")
    point = await client.mood.feel("frustration", 1)
    await client.dream()
    await until(lambda: any(isinstance(event, DreamEnded) for event in seen))
    watching.cancel()
    await asyncio.wait([watching])
    moods = [event.point for event in seen if isinstance(event, MoodChanged)]
    assert point in moods
    assert not any("happy" in mood.cause for mood in moods)
