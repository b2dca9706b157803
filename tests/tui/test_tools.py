import pytest

from psyche.agent.tool import Tool
from psyche.agent.toolbox import Toolbox
from psyche.tui.input import approval
from psyche.types.calls import ToolResult, ToolSchema
from tests.support.minds import until
from tests.support.scripted import call


@pytest.fixture
def quiet(monkeypatch):
    def set_to(seconds):
        monkeypatch.setattr(approval, "QUIET_BEFORE_SECONDS", seconds)

    set_to(-1000)
    return set_to


async def test_a_tool_shows_in_words_expands_and_is_there_after_a_restart(rig, launch, tmp_path):
    (tmp_path / "notes.md").write_text("[b]first\x1b\nsecond\n")
    rig.backend.replies.append([call("read_file", path="notes.md")])
    for first_run in (True, False):
        async with launch(rig) as screen:
            if first_run:
                await screen.send("Read it")
            await screen.shows("Noted.")
            await screen.shows("✓ Reading notes.md · 2 lines")
            assert not any(text in screen.text for text in ("second", "{", "read_file"))
            await screen.press("ctrl+o")
            await screen.shows("[b]first␛")


async def test_a_tool_that_is_not_built_in_is_run_shown_and_exported(rig, launch, tmp_path):
    async def dim(context, arguments):
        return ToolResult("ok", "dimmed", "Done.")

    schema = ToolSchema("dim", "Dim a lamp.", {"type": "object", "properties": {"lamp": {"type": "string"}}})
    toolbox = Toolbox([Tool(schema, lambda arguments: f"Dimming the {arguments['lamp']}", dim)])
    rig.backend.replies.append([call("dim", lamp="lantern")])
    async with launch(rig, toolbox=toolbox) as screen:
        await screen.send("Go")
        await screen.shows("✓ Dimming the lantern · dimmed")
        await screen.shows("Noted.")
    async with launch(rig, toolbox=toolbox) as screen:
        await screen.shows("✓ Dimming the lantern · dimmed")
        await screen.send("/episodes")
        await screen.shows("Ctrl+S saves")
        await screen.press("ctrl+s")
        await screen.shows("Saved as")
    (exported,) = tmp_path.glob("psyche-*.md")
    assert "Dimming the lantern · dimmed" in exported.read_text()


async def test_keys_typed_as_the_question_appears_go_to_the_draft(rig, launch, quiet, tmp_path):
    quiet(1000)
    rig.backend.replies.append([call("execute_bash", command="touch made")])
    async with launch(rig) as screen:
        await screen.send("Go")
        await screen.shows("Run this command?")
        await screen.press(*"any")
        assert (screen.chat.message_box.text, screen.chat.approval.asking) == ("any", True)
        quiet(-1000)
        await screen.press("y")
        await screen.shows("Noted.")
        assert (tmp_path / "made").exists()
        assert screen.chat.message_box.text == "any"


async def test_a_word_begun_after_a_pause_is_not_an_answer(rig, launch, quiet, monkeypatch, tmp_path):
    monkeypatch.setattr(approval, "QUIET_AFTER_SECONDS", 1000)
    rig.backend.replies.append([call("execute_bash", command="touch made")])
    async with launch(rig) as screen:
        await screen.send("Go")
        await screen.shows("Run this command?")
        await screen.press(*"actor")
        await screen.shows("typing goes to your draft")
        assert (screen.chat.message_box.text, (tmp_path / "made").exists()) == ("actor", False)
        await screen.press("a", "enter")
        await screen.shows("Allowed until you quit: exactly: touch made")
        assert screen.chat.message_box.text == "actor"


async def test_the_whole_command_can_be_seen_and_nothing_in_it_hides(rig, launch, quiet):
    rig.backend.replies.append([call("execute_bash", command="echo\r\u202e[b]hi" + "\n" * 40 + "rm x")])
    async with launch(rig) as screen:
        await screen.send("Go")
        await screen.shows(r"echo\r\u202e[b]hi")
        await screen.shows("more below")
        assert "always" not in screen.text.split("Run this command?")[1]
        await screen.press("a", *["pagedown"] * 4)
        await until(lambda: "more below" not in screen.text)
        assert "rm x" in screen.text.split("Run this command?")[1]
        await screen.press("n")
        await screen.shows("not allowed")


async def test_ctrl_c_at_a_question_stops_the_turn(rig, launch):
    rig.backend.replies.append([call("write_file", path="a", content="x")])
    async with launch(rig) as screen:
        await screen.send("Go")
        await screen.shows("Create a?")
        await screen.press("ctrl+c")
        await screen.shows("cancelled")
        assert not screen.chat.approval.display


async def test_a_running_tool_needs_a_second_ctrl_c(rig, launch, quiet):
    rig.backend.replies.append([call("execute_bash", command="sleep 60")])
    async with launch(rig) as screen:
        await screen.send("Go")
        await screen.shows("y once")
        await screen.press("y")
        await screen.shows("Running: sleep 60 · 1 s")
        await screen.press("ctrl+c")
        await screen.shows("again to end it")
        await screen.finish_enqueued_work()  # If the first Ctrl+C had asked for a stop, it has now run.
        reply_queue = screen.chat.session.reply_queue
        assert reply_queue.running_tool
        assert [task.cancelling() for task in reply_queue._tasks] == [0]
        await screen.press("ctrl+c")
        await screen.shows("Running: sleep 60 · cancelled")
