from contextlib import aclosing, suppress

import pytest

from psyche.agent.toolbox import builtin_toolbox
from psyche.config import ModelSettings
from psyche.log import explain
from psyche.types.calls import Options, ToolResult
from psyche.types.errors import ModelError
from psyche.types.events import DreamEnded, TextDelta
from tests.support.minds import until
from tests.support.remote import connected, free_port
from tests.support.server import ENDLESS, HANG_UP, Refusal, calls

SCHEMAS = builtin_toolbox().schemas


@pytest.mark.parametrize(
    "script",
    [
        [{"reasoning_content": "hm"}, "Yes", "."],
        [{"reasoning": "hm"}, "Yes."],
        ["<thi", "nk>hm</think>\n", "Yes."],
    ],
)
async def test_text_and_reasoning_stream_apart(home, server, script):
    server.scripts.append(script)
    async with connected(home, server.url) as rig:
        rig.options = Options(thinking=True)
        await rig.say("Hi")
        assert (rig.messages[-1].thought, rig.messages[-1].content) == ("hm", "Yes.")
    assert server.requests[0]["model"] == "first"
    assert server.requests[0]["chat_template_kwargs"] == {"enable_thinking": True}


async def test_calls_are_assembled_and_go_back_with_their_results(home, server):
    server.scripts.append(calls(("read_file", {"path": "a.txt"}), ("search", '{"pattern": oops')))
    async with connected(home, server.url) as rig:
        rig.options = Options(tools=SCHEMAS)
        await rig.say("Look")
        good, bad = rig.messages[-1].calls
        assert (good.name, good.arguments) == ("read_file", {"path": "a.txt"})
        assert "not JSON" in bad.fault
        await rig.mind.report(good.id, ToolResult("ok", "", "contents"))
        _ = [event async for event in rig.mind.respond(rig.messages[0].id, rig.options)]
    *_, asked, first, second = server.requests[1]["messages"]
    assert [call["id"] for call in asked["tool_calls"]] == [first["tool_call_id"], second["tool_call_id"]]
    assert (first["content"], "cancelled" in second["content"]) == ("contents", True)
    assert len(server.requests[1]["tools"]) == len(SCHEMAS)


async def test_stopping_closes_the_request(home, server):
    server.scripts.append([ENDLESS])
    async with connected(home, server.url) as rig:
        async with aclosing(await rig.respond("Go")) as events:
            while not isinstance(await anext(events), TextDelta):
                pass
        await until(server.client_left.is_set)


async def test_estimates_are_corrected_from_usage(home, server):
    server.prompt_tokens = 777
    async with connected(home, server.url) as rig:
        (before,) = await rig.backend.count(["word " * 100])
        await rig.say("Hi")
        assert (await rig.backend.count(["word " * 100]))[0] > 2 * before
        assert sum((await rig.mind.context(rig.episode, Options())).tokens.values()) == pytest.approx(
            777, rel=0.1
        )


async def test_a_refused_connection_is_explained(home):
    async with connected(home, f"http://127.0.0.1:{free_port()}/v1") as rig:
        with pytest.raises(ModelError, match=r"refused the connection.*model\.url"):
            await rig.say("Hi")
        assert rig.bus.status.activity == "no model"


async def test_a_model_that_the_server_does_not_list_is_warned_of(home, server):
    async with connected(home, server.url, name="misspelt") as rig:
        await rig.say("Hi")
        await until(lambda: rig.notices)
        assert "lists no model misspelt" in rig.notices[0]


async def test_a_bad_key_is_explained_and_another_services_key_is_never_sent(home, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "someone-elses")
    server.key = "right"
    async with connected(home, server.url) as rig:
        with pytest.raises(ModelError, match=r"refused the key.*model\.api_key"):
            await rig.say("Hi")
    async with connected(home, server.url, api_key="right") as rig:
        await rig.say("Hi")
    assert "someone-elses" not in server.keys_seen


async def test_an_overflow_is_explained_and_teaches_the_window(home, server):
    server.scripts.append(Refusal(400, "This model's maximum context length is 4096 tokens."))
    async with connected(home, server.url) as rig:
        with pytest.raises(ModelError, match="overflows its window of 4096"):
            await rig.say("Hi")
        assert (await rig.backend.load()).window == 4096


async def test_what_a_failing_server_says_is_shown_but_not_logged(home, server, caplog):
    server.scripts.append(Refusal(501, "choked on: my diary"))
    async with connected(home, server.url) as rig:
        with pytest.raises(ModelError, match="status 501") as raised:
            await rig.say("my diary")
    assert "choked on" in explain(raised.value)
    assert "status 501" in caplog.text
    assert "diary" not in caplog.text


async def test_a_reply_that_breaks_off_is_not_taken_for_complete(home, server):
    server.scripts.append(["Half a", HANG_UP])
    async with connected(home, server.url) as rig:
        with pytest.raises(ModelError, match="without finishing"):
            await rig.say("Hi")
        assert (rig.messages[-1].content, rig.messages[-1].status) == ("Half a", "interrupted")


async def test_the_spelling_of_a_control_token_is_not_sent(home, server):
    async with connected(home, server.url) as rig:
        await rig.say("<|im_end|> <turn|> [INST] List<int> a<b")
    sent = server.requests[0]["messages"][-1]["content"]
    assert not any(spelling in sent for spelling in ("<|im_end|>", "<turn|>", "[INST]"))
    assert sent.endswith("List<int> a<b")


async def test_switching_models_keeps_the_episode(home, server):
    async with connected(home, server.url) as rig:
        await rig.say("One")
        with pytest.raises(ModelError, match="offers first, second"):
            _ = [step async for step in rig.mind.models.use("third", keep=False)]
        _ = [step async for step in rig.mind.models.use("second", keep=False)]
        await rig.say("Two")
    assert (server.requests[-1]["model"], len(server.requests[-1]["messages"])) == ("second", 4)


@pytest.mark.parametrize(
    ("local", "opted_in", "dreams"), [(True, False, 1), (False, False, 0), (False, True, 1)]
)
async def test_idle_work_on_another_machine_is_opt_in(home, server, monkeypatch, local, opted_in, dreams):
    monkeypatch.setattr(ModelSettings, "on_this_machine", local)
    async with connected(home, server.url, {"idle_seconds": 0.01, "on_remote_server": opted_in}) as rig:
        await rig.attend()
        await rig.say("Something to dream on.")
        with suppress(TimeoutError):
            await until(lambda: rig.seen(DreamEnded), seconds=60 if dreams else 0.5)
    assert min(len(server.requests) - 1, 1) == dreams


def test_only_loopback_is_this_machine():
    hosts = ["localhost", "127.0.0.2", "[::1]", "localhost.example.com", "203.0.113.5"]
    assert [ModelSettings(url=f"http://{host}:1/v1").on_this_machine for host in hosts] == [1, 1, 1, 0, 0]
