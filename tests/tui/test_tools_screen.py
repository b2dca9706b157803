"""`/tools`, and MCP servers in the chat."""

import psutil
import tomlkit

from psyche.config import load_settings
from psyche.tui.input import approval
from tests.support.mcp_server import Program
from tests.support.minds import Rig, until
from tests.support.scripted import call
from tests.support.terminal import gone


def tool_names(prompt):
    return [tool.name for tool in prompt.tools]


async def test_tools_are_listed_switched_and_allowed_for_good(home, launch, tmp_path, monkeypatch):
    monkeypatch.setattr(approval, "QUIET_BEFORE_SECONDS", -1000)
    program = Program(tmp_path)
    servers = {"inn": program.entry, "lost": {"command": "no-such-program"}}
    async with Rig(home, mcp_servers=servers) as rig, launch(rig) as screen:
        await screen.shows("The MCP server lost could not start")
        await screen.send("/tools")
        await screen.shows("running")
        await screen.shows("Failed: lost.")
        await screen.press("down")
        await screen.shows("It is left out, because its schema refers to another document.")
        await screen.press("down", "down", "down", "enter", "down", "a")
        await screen.shows("Say [b]it␛[31m back.")
        saved = load_settings(home.config, {}).tools
        assert (saved.disabled, saved.allowed) == (["inn__crash"], ["inn__echo"])
        await screen.press("escape")

        rig.backend.replies.append([call("inn__echo", text="hi [b]you")])
        await screen.send("Go")
        await screen.shows("✓ Echo (inn): hi [b]you · hi [b]you")
        await screen.shows("Noted.")
        assert "inn__crash" not in tool_names(rig.backend.chat_prompts[0])

        await screen.send("/private")
        await screen.shows("nothing said here is kept")
        rig.backend.replies.append([call("inn__echo", text="secret")])
        await screen.send("Go")
        await screen.shows("though the conversation is private?")
        await screen.press("n", "enter")
        await screen.shows("not allowed")
        assert len(program.received("tools/call")) == 1
        (process,) = map(psutil.Process, program.pids)
    await until(lambda: gone(process))


async def test_tools_that_arrive_in_mid_conversation_wait_for_the_next(home, launch, tmp_path):
    entry, gate = Program(tmp_path).entry, tmp_path / "gate"
    script = f'until [ -e "{gate}" ]; do sleep 0.05; done; exec "$@"'
    slow = {"command": "sh", "args": ["-c", script, "sh", entry["command"], *entry["args"]]}
    async with Rig(home, mcp_servers={"inn": slow}) as rig, launch(rig) as screen:
        rig.backend.replies.extend(["First.", "Second.", "Third."])
        await screen.send("One")
        await screen.shows("First.")
        gate.touch()
        await screen.shows("inn has new tools")
        await screen.send("Two")
        await screen.shows("Second.")
        await screen.send("/new")
        await screen.send("Three")
        await screen.shows("Third.")
        first, second, third = map(tool_names, rig.backend.chat_prompts)
        assert first == second == third[: len(first)]
        assert "inn__echo" in third[len(first) :]


async def test_a_corrected_entry_is_taken_up_and_always_is_shown(home, launch, tmp_path, monkeypatch):
    monkeypatch.setattr(approval, "QUIET_BEFORE_SECONDS", -1000)
    settings = {"mcp_servers": {"inn": {"command": "no-such-program"}}, "tools": {"disabled": ["exec_bash"]}}
    async with Rig(home, **settings) as rig, launch(rig) as screen:
        await screen.shows('`tools.disabled` has "exec_bash"')
        await screen.send("/tools")
        await screen.shows("Failed: inn.")
        home.config.write_text(tomlkit.dumps({"mcp_servers": {"inn": Program(tmp_path).entry}}))
        await screen.press("r")
        await screen.shows("running")
        await screen.press("escape")

        rig.backend.replies.append([call("inn__echo", text="hi")])
        await screen.send("Go")
        await screen.shows("Use this tool of the MCP server inn?")
        await screen.press("a", "enter")
        await screen.shows("Noted.")
        await screen.send("/tools")
        await screen.shows("allowed for now")
