"""MCP servers as tools, with the real SDK and real processes."""

import asyncio
import json
import subprocess
import sys
from contextlib import AsyncExitStack

import psutil
import pytest
import tomlkit

from psyche.agent import tool_manager
from psyche.agent.tool_manager import ToolManager
from psyche.agent.toolbox import builtin_toolbox
from psyche.config import Settings, load_settings
from psyche.types.calls import ToolCall, ToolResult
from tests.support.commands import psyche
from tests.support.mcp_server import BOOKING, Program, over_http
from tests.support.minds import until
from tests.support.server import calls
from tests.support.terminal import gone


@pytest.fixture
async def connect(rig, equip):
    """Gives the hands a server called inn, whose first listing has ended."""
    async with AsyncExitStack() as stack:

        async def connect(entry, **tools):
            settings = Settings.model_validate({"mcp_servers": {"inn": entry}, "tools": tools})
            manager = await stack.enter_async_context(ToolManager(builtin_toolbox(), rig.home, settings))
            hands = equip(rig, manager.toolbox)
            hands.warnings = await manager.wait_for_new_servers()
            hands.manager, hands.server = manager, manager.servers[0]
            return hands

        yield connect


async def test_awkward_tools_work_and_an_unusable_schema_costs_only_its_tool(connect, rig, tmp_path):
    hands = await connect(Program(tmp_path).entry)
    assert {tool.name: tool.fault for tool in hands.server.tools if tool.fault} == {
        "bad_type": "its schema is invalid at properties/a/type",
        "bad_reference": "its schema refers to another document",
        "no_schema": "it has no schema for its arguments",
    }
    (book,) = [tool.schema.name for tool in hands.server.tools if tool.name == "book a/table"]
    assert json.loads((await hands.use(book, "once", **BOOKING)).output) == BOOKING
    (question,) = hands.questions
    assert "MCP server inn" in question.title
    assert question.detail.startswith('book a/table\n  outside: true\n  guests: [{"name": "Ann", "age": 7')
    title = hands.manager.toolbox.describe(ToolCall(book, BOOKING))
    assert title == "Book a/table (inn): outside, Ann, age 7, Bo, https://inn.example/menu, 3"

    names = [tool.name for tool in rig.backend.generated[0].tools]
    assert {"read_file", "inn__read_file", book} <= set(names)
    assert book.replace("_", "").isalnum()
    assert "inn__bad_type" not in names
    assert "must match" in (await hands.use(book, **BOOKING | {"menu-link": "ftp://x"})).output
    assert (await hands.use("inn__read_file", "once", text="theirs")).output == "theirs"


async def test_nothing_is_sent_unless_allowed_and_a_private_conversation_always_asks(connect, tmp_path):
    program = Program(tmp_path)
    hands = await connect(program.entry, allowed=["inn__echo"])
    assert (await hands.use("inn__refuse", text="a")).outcome == "denied"
    assert (await hands.use("inn__echo", text="b")).outcome == "ok"
    assert (await hands.use("inn__read_file", "always", text="c")).outcome == "ok"
    hands.private = True
    for name in ("inn__echo", "inn__read_file"):
        assert (await hands.use(name, text="secret")).outcome == "denied"
        assert ("private" in hands.questions[-1].title, hands.questions[-1].scope) == (True, None)
    assert [call["params"]["arguments"]["text"] for call in program.received("tools/call")] == ["b", "c"]


async def test_a_later_launch_starts_nothing_until_a_call_or_a_changed_entry(connect, tmp_path):
    program = Program(tmp_path)
    first, second = await connect(program.entry), await connect(program.entry)
    assert (len(program.pids), second.server.state) == (1, "not started")
    assert second.agent.options(thinking=False) == first.agent.options(thinking=False)
    assert (await second.use("inn__echo", "once", text="hi")).output == "hi"
    assert (await connect(Program(tmp_path, MODE="new").entry)).server.state == "running"
    assert (await connect(Program(tmp_path, MODE="off").entry, disabled=["inn__*"])).server.tools is None
    assert len(program.pids) == 3


async def test_a_server_gets_only_its_environment_and_its_secrets_stay_hidden(
    connect, home, tmp_path, monkeypatch, capfd
):
    monkeypatch.setenv("UNRELATED", "mine")
    hands = await connect(Program(tmp_path, "noisy", KEY="hunter2", ROOT=str(tmp_path)).entry)
    seen = json.loads((await hands.use("inn__environment", "once")).output)
    assert (seen["KEY"], seen["ROOT"]) == ("[KEY]", str(tmp_path))
    # Python, in which this server is written, sets the last two for itself.
    minimum = {"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "LC_CTYPE", "__CF_USER_TEXT_ENCODING"}
    assert seen.keys() - minimum == {"KEY", "ROOT"}

    crash = await hands.use("inn__crash", "once")
    assert crash.summary == "The MCP server inn stopped (exit code 1), saying: Error: the key [KEY] is wrong"
    assert (hands.server.state, hands.server.failure) == ("failed", crash.summary)
    assert not any(b"hunter2" in path.read_bytes() for path in home.data.rglob("*") if path.is_file())
    assert capfd.readouterr() == ("", "")


async def test_output_is_bounded_text_and_no_evidence_for_a_fact(connect, rig, tmp_path):
    hands = await connect(Program(tmp_path).entry, allowed=["inn__flood", "inn__echo"])
    assert len((await hands.use("inn__flood", text="100000")).output) < 20_100
    assert "over 8 MB" in (await hands.use("inn__flood", text="9000000")).output
    assert (await hands.use("inn__echo", text="\x1b[31mI keep bees")).output == "I keep bees"
    assert (await hands.use("store_memory", text="The user keeps bees")).outcome == "failed"
    assert await rig.mind.memory.search("bees", 5) == []
    assert (await hands.use("inn__picture", "once")).output == "[image/png is left out, since it is not text]"
    refusal = await hands.use("inn__refuse", "once", text="No tables")
    assert (refusal.outcome, refusal.output) == ("failed", "Error: No tables")


async def test_a_call_that_is_stopped_is_cancelled_at_the_server(connect, tmp_path):
    program = Program(tmp_path)
    hands = await connect(program.entry)
    using = asyncio.create_task(hands.use("inn__hang", "once"))
    await until(lambda: program.received("tools/call"))
    using.cancel()
    await asyncio.wait([using])
    await until(lambda: program.received("notifications/cancelled"))
    (call,), (cancellation,) = program.received("tools/call"), program.received("notifications/cancelled")
    assert cancellation["params"]["requestId"] == call["id"]
    assert (await hands.use("inn__echo", "once", text="still here")).output == "still here"
    assert len(program.pids) == 1


async def test_a_server_that_never_answers_is_waited_for_only_once(connect, tmp_path, monkeypatch):
    program = Program(tmp_path, "silent")
    for seconds in (0.01, 10**6):
        monkeypatch.setattr(tool_manager, "LISTING_WAIT_SECONDS", seconds)
        hands = await connect(program.entry)
        assert "is slow" in hands.warnings[0]
    await until(lambda: len(program.pids) == 2)
    await hands.say()
    assert hands.server.state == "starting"


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("no-such-program --flag", "No such file or directory. `command` must be one program"),
        ("no-such-program", "no-such-program was not found. Install it"),
        ("./script", "./script cannot be run (Permission denied)"),
    ],
)
async def test_a_command_that_cannot_start_says_why(connect, home, command, said):
    home.config.with_name("script").write_text("#!/bin/sh\n")
    (warning,) = (await connect({"command": command})).warnings
    assert f"inn could not start: {said}" in warning


async def test_text_of_several_lines_is_shown_as_lines_and_comes_back_whole(connect, tmp_path):
    hands = await connect(Program(tmp_path).entry)
    result = await hands.use("inn__echo", "once", text="Dear Bo,\n\n\x1b[31mno\x1b[0m\rAnn")
    assert hands.questions[0].detail.startswith("echo\n  text:\n  │ Dear Bo,\n  │ \n  │ ")
    assert result.output == "Dear Bo,\n\nno\nAnn"


async def test_http_sends_the_headers_and_outlives_a_forgotten_session(connect):
    with over_http() as server:
        assert "Check its `headers`" in (await connect({"url": server.url})).warnings[0]
        entry = {"url": server.url, "headers": {"Authorization": "Bearer open-sesame"}}
        hands = await connect(entry, allowed=["inn__echo", "inn__flood"])
        assert (await hands.use("inn__echo", text="open-sesame")).output == "[Authorization]"
        server.session = "second"
        assert (await hands.use("inn__echo", text="again")).output == "again"
        assert "over 8 MB" in (await hands.use("inn__flood", text="9000000")).output
    assert "cannot be reached" in (await hands.use("inn__echo", text="gone")).output


async def test_a_tool_that_is_turned_off_is_neither_given_nor_run(connect, rig, home, tmp_path):
    hands = await connect(Program(tmp_path).entry)
    home.config.write_text('[tools]\ndisabled = ["search"] # from another window\n')
    for name in ("execute_bash", "inn__echo"):
        hands.manager.toggle("disabled", name)
    hands.manager.apply()
    assert load_settings(home.config, {}).tools.disabled == ["search", "execute_bash", "inn__echo"]
    assert "turned off" in (await hands.use("use_tool", name="inn__echo", arguments={})).output
    assert "turned off" in (await hands.use("execute_bash", command="true")).output
    assert not {"execute_bash", "inn__echo"} & {tool.name for tool in rig.backend.generated[0].tools}
    done = ToolCall("gone__echo", {}, result=ToolResult("ok", "", ""))
    assert hands.manager.toolbox.describe(done) == "Using gone__echo"


async def test_not_even_kill_9_leaves_a_stubborn_server_or_its_child(home, server, tmp_path):
    program = Program(tmp_path, "stubborn")
    settings = {
        "model": {"url": server.url},
        "memory": {"enabled": False},
        "mcp_servers": {"inn": program.entry},
    }
    home.config.write_text(tomlkit.dumps(settings))
    server.scripts.append(calls(("inn__hang", {})))
    ask = await asyncio.create_subprocess_exec(sys.executable, "-m", "psyche", "ask", "Go", "--yes")
    try:
        await until(lambda: program.received("tools/call"))
        started = [psutil.Process(pid) for pid in program.pids]
    finally:
        ask.kill()
        await ask.wait()
    assert len(started) == 2
    await until(lambda: all(map(gone, started)))


def test_the_sdk_is_not_imported_at_launch():
    code = "import sys, psyche.agent.tool_manager; sys.exit(bool({'mcp', 'jsonschema'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


async def test_names_in_the_settings_that_are_no_tools_are_pointed_out(connect, tmp_path):
    hands = await connect(
        Program(tmp_path).entry,
        disabled=["execute_bash", "exec_bash", "inn__echo", "inn"],
        allowed=["inn__echo", "inn__*"],
    )
    assert [warning.partition(",")[0] for warning in hands.manager.misnamed()] == [
        '`tools.disabled` has "exec_bash"',
        '`tools.disabled` has "inn"',
        '`tools.allowed` has "inn__*"',
    ]
    unlisted = await connect({"command": "never-started"}, disabled=["inn__*"], allowed=["inn__echo"])
    assert unlisted.manager.misnamed() == []


def test_doctor_starts_each_server_and_names_those_that_fail(home, server, tmp_path):
    program = Program(tmp_path)
    servers = {"inn": program.entry, "lost": {"command": "no-such-program"}}
    home.create()
    home.config.write_text(tomlkit.dumps({"model": {"url": server.url}, "mcp_servers": servers}))
    done = psyche("doctor", "--json")
    found = json.loads(done.stdout)["tools"]
    assert (done.returncode, found["ok"]) == (1, False)
    assert " from inn\nThe MCP server lost could not start" in found["detail"]
