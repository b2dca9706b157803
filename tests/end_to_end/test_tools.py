"""The real app in a real pseudo-terminal, driven by a scripted server."""

import time

import pytest

from tests.support.commands import psyche
from tests.support.server import calls
from tests.support.terminal import CTRL_C, PSYCHE, Terminal, gone

SLEEP = calls(("execute_bash", {"command": "sleep 60"}))


@pytest.fixture
def start(server):
    def start(*arguments):
        terminal = Terminal(*arguments, model__url=server.url)
        terminal.wait(lambda: "ready" in terminal.status)
        return terminal

    return start


def decide(terminal, question, key):
    terminal.wait(question)
    shown = time.monotonic()
    terminal.wait(lambda: time.monotonic() - shown > 1)
    terminal.press(key)
    terminal.wait(lambda: question not in terminal.text)


def running_sleep(terminal):
    def find():
        return [p for p in terminal.process.children(recursive=True) if p.name() == "sleep"]

    decide(terminal, "Run this command?", "y")
    terminal.wait(find)
    return find()[0]


def test_read_edit_approve_deny_interrupt_and_resume(start, server, tmp_path):
    (work := tmp_path / "work").mkdir()
    (notes := work / "notes.md").write_text("buy milk\n")
    edit = {"path": "notes.md", "old_text": "milk", "new_text": "bread"}
    server.scripts.extend(
        [
            calls(("read_file", {"path": "notes.md"})),
            calls(("edit_file", edit)),
            calls(("execute_bash", {"command": "rm notes.md"})),
            SLEEP,
        ]
    )
    with start("--workspace", work) as terminal:
        terminal.say("Change my list")
        terminal.wait("+buy bread")
        decide(terminal, "Change notes.md?", "y")
        decide(terminal, "exactly: rm notes.md", "n")
        sleep = running_sleep(terminal)
        terminal.press(CTRL_C)
        terminal.wait("again to end it")
        assert not gone(sleep)
        terminal.press(CTRL_C)
        terminal.wait(lambda: gone(sleep), seconds=30)
        terminal.say("/quit")
        assert terminal.wait_for_exit() == 0
    assert notes.read_text() == "buy bread\n"

    with start() as terminal:
        for line in (
            "Reading notes.md · 1 line",
            "Editing notes.md · +1 −1",
            "not allowed",
            "60 · cancelled",
        ):
            terminal.wait(line)
        terminal.say("hi")
        terminal.wait("Noted.")
    history = server.requests[-1]["messages"]
    asked = [call["id"] for message in history for call in message.get("tool_calls", ())]
    results = [message for message in history if message["role"] == "tool"]
    assert [result["tool_call_id"] for result in results] == asked
    assert (results[0]["content"], results[3]["content"]) == ("buy milk", "This call was cancelled.")


def test_not_even_kill_9_leaves_a_command_running(start, server):
    server.scripts.append(SLEEP)
    with start() as terminal:
        terminal.say("Wait")
        sleep = running_sleep(terminal)
        terminal.process.kill()
        terminal.wait(lambda: gone(sleep), seconds=30)


def test_the_editor_and_the_clipboard_work_through_the_terminal(start, server, monkeypatch, home):
    monkeypatch.setenv("EDITOR", 'sh -c \'printf " and more\\n" >> "$0"\'')
    monkeypatch.setenv("SSH_CONNECTION", "test")
    monkeypatch.delenv("TMUX", raising=False)
    with start() as terminal:
        terminal.press("A draft")
        terminal.wait("A draft")
        terminal.press("\x07")
        terminal.wait("A draft and more")
        terminal.say("")
        terminal.wait("Noted.")
        terminal.say("/copy")
        terminal.wait(lambda: b"\x1b]52;c;Tm90ZWQu" in terminal.raw)
    assert not list(home.data.rglob("message.md"))


@pytest.mark.parametrize(("flags", "made"), [([], False), (["--yes"], True)])
def test_without_a_terminal_approval_is_refused_unless_a_flag_gives_it(server, tmp_path, flags, made):
    server.scripts.append(calls(("execute_bash", {"command": "touch made"})))
    done = psyche("ask", "Go", *flags, model__url=server.url)
    assert (done.returncode, done.stdout, (tmp_path / "made").exists()) == (0, "Noted.\n", made)
    assert ("--yes allows it" in done.stderr) != made


@pytest.mark.parametrize("script", ['"$@"', 'echo notes | "$@" -'], ids=["alone", "after a pipe"])
def test_ask_puts_the_question_to_a_terminal(server, tmp_path, script):
    server.scripts.append(calls(("execute_bash", {"command": "touch made"})))
    with Terminal(
        "ask", "Go", program=("sh", "-c", script, "sh", *PSYCHE), model__url=server.url
    ) as terminal:
        terminal.wait("y once")
        terminal.say("y")
        assert terminal.wait_for_exit() == 0
    assert (tmp_path / "made").exists()
