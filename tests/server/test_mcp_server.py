import asyncio
from contextlib import aclosing

import pytest

from psyche.types.errors import InputError
from psyche.types.messages import MemoryFilter
from tests.support.minds import until
from tests.support.scripted import HANG, call
from tests.support.serving import Site, hosted, messages, over_http


async def use(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    assert not result.is_error, result.content
    return result.structured_content


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_an_agent_sees_typed_tools_and_memory_needs_no_model(site, rig, mode):
    async with site.mcp(mode=mode) as client:
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools if tool.output_schema and tool.description] == [
            *(
                "chat",
                "recall_memories",
                "store_memory",
                "list_agenda",
                "add_reminder",
                "get_emotion",
                "update_emotion",
                "get_status",
                "clear_context",
            )
        ]
        assert len(tools) == 9
        kept = await use(client, "store_memory", content="I live in Rome.", importance=0.9, tags=["walrus"])
        (found,) = (await use(client, "recall_memories", query="walrus"))["memories"]
        assert (found["id"], found["tags"], found["importance"], found["relevant"]) == (
            kept["id"],
            ["walrus"],
            0.9,
            True,
        )
        before = await use(client, "get_emotion")
        assert (await use(client, "update_emotion", event_type="failure"))["valence"] < before["valence"]
        for name, arguments, cause in (
            ("update_emotion", {"event_type": "x"}, "success"),
            ("store_memory", {"content": ""}, "empty"),
        ):
            result = await client.call_tool(name, arguments)
            assert (result.is_error, cause in result.content[0].text) == (True, True)
    assert rig.bus.status.context_size == 0
    assert len(await rig.mind.memory.latest(MemoryFilter(topic="Walrus"))) == 1
    await rig.say("Who lives in Rome?")
    system, question = (turn.content for turn in rig.backend.generated[-1].turns)
    assert ("Rome" in system, "an agent noted" in question) == (False, True)


async def test_chat_recalls_reports_progress_returns_calls_and_can_be_cleared(site, rig):
    await rig.mind.memory.add("I keep bees.")
    rig.backend.replies.extend(["You do.", [call("a", n=1)]])
    pieces = []

    async def progress(_, __, message):
        pieces.append(message or "")

    async with site.mcp() as client:
        result = await client.call_tool("chat", {"messages": messages("Do I keep bees?")}, None, progress)
        answer = result.structured_content
        assert (answer["response"], answer["memories_retrieved"], answer["emotion"]["word"]) == (
            "You do.",
            1,
            "steady",
        )
        await until(lambda: "".join(pieces) == "You do.")
        working = (await use(client, "get_status"))["working_memory"]
        assert (working["messages"], working["tokens"] > 0) == (2, True)

        assert await use(client, "clear_context") == {"messages": 2}
        tools = [{"type": "function", "function": {"name": "a"}}]
        answer = await use(
            client, "chat", messages=messages("Do I keep bees?", "You do.", "Count"), tools=tools
        )
        assert answer["tool_calls"][0]["function"] == {"name": "a", "arguments": '{"n": 1}'}
    assert [turn.role for turn in rig.backend.chat_prompts[-1].turns] == ["system", "user"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_cancelled_chat_frees_the_model(site, rig, mode):
    rig.backend.replies.append([HANG])
    async with site.mcp(mode=mode) as client:
        chat = asyncio.create_task(use(client, "chat", messages=messages("Wait")))
        await until(lambda: rig.backend.generated)
        chat.cancel()
        assert (await use(client, "chat", messages=messages("Hi")))["response"] == "Noted."
    assert [hit.excerpt.text for hit in await rig.mind.memory.search("Wait", 5)] == ["Wait"]


async def test_no_caller_can_name_a_path_to_open(site, tmp_path):
    (path := tmp_path / "mine.jsonl").write_text('{"role": "user", "content": "Hi"}')
    async with over_http(site) as client:
        for refused in (client.memory.import_file(path), client.models.use(str(path), keep=False)):
            with pytest.raises(InputError, match="A server"):
                await anext(refused)
        with pytest.raises(InputError, match="A server"):
            await client.documents.add(tmp_path)


async def test_only_a_document_has_a_path(site, rig, tmp_path):
    (note := tmp_path / "Zoo.md").write_text("The walrus is fed at noon.")
    await rig.follow(note)
    async with site.mcp() as client:
        await use(client, "store_memory", content="A walrus has tusks.")
        found = (await use(client, "recall_memories", query="walrus"))["memories"]
    assert {one["kind"]: one.get("path", "none") for one in found} == {"document": str(note), "fact": "none"}


async def test_each_distant_chat_has_its_own_episode_and_its_private_one_ends_with_it(rig):
    async with hosted(rig) as connect, Site(rig, connect) as site, over_http(site) as one:
        async with over_http(site) as other:
            assert await one.open_episode() != await other.open_episode()
            private = await other.open_private()
            async with aclosing(other.watch()) as events:
                await anext(events)
        await until(lambda: not rig.mind._stores.is_private(private))


async def test_one_agent_cannot_clear_anothers_context(site):
    async with site.mcp(mode="legacy") as one, site.mcp(mode="legacy") as other:
        await use(one, "chat", messages=messages("Hi"))
        assert [await use(client, "clear_context") for client in (other, one)] == [
            {"messages": 0},
            {"messages": 2},
        ]


async def test_an_agent_adds_a_reminder_and_reads_the_agenda(site, rig, zone):
    await rig.say("my interview is on Thursday")
    async with site.mcp() as client:
        added = await use(client, "add_reminder", text="send the invoice on Monday at 4pm")
        assert (added["text"], added["starts_at"]) == ("send the invoice", "2026-03-16T16:00:00Z")
        reminder, event = (await use(client, "list_agenda"))["entries"]
        assert (reminder, event["kind"], event["all_day"]) == (added, "event", True)
        assert (await client.call_tool("add_reminder", {"text": "some time"})).is_error
