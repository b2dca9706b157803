"""The real app, in a real pseudo-terminal, with the real `tiny`."""

import random
import signal
import sys
import time

import pytest

from tests.support.commands import psyche
from tests.support.terminal import CTRL_C, ESC, Terminal, gone, query

FRANCE = "What is the capital of France?"
STORY = "Write a very long story about a dragon who runs a bakery."
MODEL_WORKER = "psyche.elpis.llama.worker"


@pytest.fixture
def start(tiny):
    def start(*arguments, **settings):
        terminal = Terminal("--model", tiny, *arguments, **{"model__temperature": 0} | settings)
        terminal.wait("Say something")
        return terminal

    return start


def replies(home):
    return query(
        home, "SELECT content, status, streaming FROM messages WHERE role = 'assistant' ORDER BY rowid"
    )


def ask(terminal, home, text):
    before = len(replies(home))
    terminal.say(text)
    terminal.wait(lambda: len(rows := replies(home)) > before and not rows[-1][2])
    return replies(home)[-1][0]


def start_story(terminal):
    terminal.say(STORY)
    terminal.wait(lambda: "replying" in terminal.status and terminal.text.lower().count("dragon") > 1)


@pytest.mark.parametrize("key", [CTRL_C, ESC], ids=["ctrl+c", "esc"])
def test_a_long_reply_is_stopped_and_the_next_message_is_answered(start, home, key):
    with start() as terminal:
        start_story(terminal)
        terminal.press(key)
        terminal.wait("interrupted")
        terminal.say(FRANCE)
        terminal.wait("Paris")
    assert replies(home)[0][0]
    assert replies(home)[0][1] == "interrupted"


def test_a_long_paste_is_one_message_and_its_reading_can_be_stopped(start, home):
    paste = "\n".join(
        f"Line {n}: the quick brown fox jumps over the lazy dog by the river bank." for n in range(200)
    )
    with start(model__max_reply_tokens=8) as terminal:
        terminal.paste(paste)
        terminal.say("")
        terminal.wait(lambda: "reading" in terminal.status and "%" in terminal.status)
        terminal.press(CTRL_C)
        terminal.wait("interrupted")
        assert replies(home) == [("", "interrupted", 0)]
        assert ask(terminal, home, "Hello")
    assert query(home, "SELECT content FROM messages WHERE role = 'user' ORDER BY rowid") == [
        (paste,),
        ("Hello",),
    ]


def test_interrupting_and_resending_in_a_burst_mixes_nothing_and_neither_does_a_dream(start, home):
    with start(dreams__idle_seconds=1, model__max_reply_tokens=200) as terminal:
        start_story(terminal)
        for _ in range(2):
            for number in range(20):
                terminal.press(f"{CTRL_C}Tell me about the number {number}.\r")
                time.sleep(number * 0.005)
                terminal.pump(0)
            terminal.press(f"{CTRL_C}/new\r{FRANCE}\r")
            terminal.wait(lambda: "Paris" in terminal.text and "dreaming" in terminal.status)
    sent = [
        text for (text,) in query(home, "SELECT content FROM messages WHERE role = 'user' ORDER BY rowid")
    ]
    assert sent == [STORY, *([f"Tell me about the number {n}." for n in range(20)] + [FRANCE]) * 2]
    assert not any("I dream" in content for content, _, _ in replies(home))
    assert "ERROR" not in home.log.read_text()


def test_a_dream_streams_after_idling_and_the_next_turn_reads_only_new_tokens(start, home, monkeypatch):
    # A new hour would add a line to the note. In this zone the hour has only just begun.
    monkeypatch.setenv("TZ", time.strftime("TEST+0:%M", time.gmtime()))
    with start(dreams__idle_seconds=1, model__max_reply_tokens=30) as terminal:
        ask(terminal, home, "I spent the weekend sailing to a lighthouse with my brother. " * 8)
        terminal.wait(lambda: "I dream" in terminal.text and "dreaming" in terminal.status)
        terminal.wait(lambda: query(home, "SELECT 1 FROM dreams WHERE NOT interrupted"))
        ask(terminal, home, "Nice.")
    prompt, cached = map(
        int, home.log.read_text().rpartition("prompt=")[2].replace("cached=", "").split()[:2]
    )
    assert prompt > 200
    assert prompt - cached < 40


def test_a_fact_told_before_a_compaction_and_a_restart_is_recalled_in_a_new_episode(start, home):
    with start(model__context_tokens=1024, model__max_reply_tokens=40) as terminal:
        ask(terminal, home, "My cat is called Biscuit.")
        for number in range(14):  # These fill the window, however short the replies are.
            ask(
                terminal,
                home,
                f"Fact {number}: the tide comes in twice a day and goes out again each time. " * 2,
            )
        terminal.wait(lambda: query(home, "SELECT 1 FROM episodes WHERE recapped_to > 0"))
        terminal.say("/quit")
        assert terminal.wait_for_exit() == 0
    with start("--new") as terminal:
        assert ask(terminal, home, "What is my cat called?")
        terminal.wait("you: My cat is called Biscuit.")


def test_killing_the_model_worker_in_mid_reply_gives_a_notice_and_a_usable_app(start, home):
    with start() as terminal:
        start_story(terminal)
        terminal.worker(MODEL_WORKER).kill()
        terminal.wait("model process stopped")
        assert replies(home)[0][0]
        assert "Paris" in ask(terminal, home, FRANCE)


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL", "closed terminal"])
def test_however_it_ends_the_conversation_is_kept_and_no_worker_is_left(start, home, ending):
    with start() as terminal:
        start_story(terminal)
        terminal.wait(lambda: replies(home)[0][0])
        family = [terminal.process, *terminal.process.children(recursive=True)]
        assert len(family) >= 3
        if ending == "closed terminal":
            terminal.child.ptyproc.fileobj.close()
            terminal.pump = time.sleep
        else:
            terminal.process.send_signal(signal.Signals[ending])
        deadline = time.monotonic() + 60
        while not all(map(gone, family)):
            assert time.monotonic() < deadline
            terminal.pump(0.05)
        if ending in ("SIGINT", "SIGTERM", "SIGHUP"):
            assert terminal.wait_for_exit() == 128 + signal.Signals[ending]
            assert terminal.raw.rindex(b"\x1b[?1049l") > terminal.raw.rindex(b"\x1b[?1049h")
    ((_, status, streaming),) = replies(home)
    assert (status, streaming) == ("interrupted", False)
    with start() as terminal:
        terminal.wait("interrupted")


def test_what_is_typed_before_the_screen_opens_is_in_the_draft(tiny):
    with Terminal("--model", tiny) as terminal:
        terminal.press("Good morning")
        terminal.wait("│  Good morning")


def test_a_missing_model_gives_a_notice_and_a_usable_app(tiny, home):
    with Terminal("--model", "gone.gguf", model__temperature=0) as terminal:
        terminal.wait("no model file at gone.gguf")
        terminal.say(f"/model {tiny}")
        terminal.wait(lambda: "ready" in terminal.status and "Choose a model" not in terminal.text)
        assert "Paris" in ask(terminal, home, FRANCE)
    assert str(tiny) in home.config.read_text()


def test_an_escape_sequence_in_a_message_never_reaches_the_terminal(start, tiny):
    psyche("ask", "Look \x1b]0;owned\x07 here", model__name=tiny, model__max_reply_tokens=1)
    with start() as terminal:
        terminal.wait("Look ␛]0;owned␇ here")
        assert b"\x1b]0;owned" not in terminal.raw


def test_no_bytes_from_the_terminal_crash_the_chat():
    chance, numbers = (
        random.Random(1),
        ["", "0", "1", "2", "35", "48", "64", "1089", "55296", "57441", "9" * 9],
    )

    def sequence():
        parameters = (
            ":".join(chance.choices(numbers, k=chance.randint(1, 2))) for _ in range(chance.randint(0, 5))
        )
        ending = chance.choice(["u", "~", "A", "R", "M", "m", "t", "$y", "I", "O"])
        return f"{ESC}[{chance.choice(['', '<', '?', '48;'])}{';'.join(parameters)}{ending}".encode()

    with Terminal() as terminal:
        terminal.wait("Choose a model")
        terminal.press(ESC)
        terminal.wait("Say something")
        for _ in range(600):
            terminal.press(sequence() + bytes(chance.choices(range(0x80, 0x100), k=2)))
            terminal.pump(0.001)
        terminal.press(f"{ESC}[48;24;80;480;800t {ESC}[32;;25105:24819:21917:32511:33590u")
        terminal.wait("我想喝绿茶")
        terminal.press(f"{ESC}[1089::99;5u" * 3)
        assert terminal.wait_for_exit() == 0


def test_a_crash_in_reading_the_keyboard_exits_with_a_failure(home):
    program = (
        "from psyche.tui.terminal.keyboard import Keyboard; Keyboard.feed = None\n"
        "from psyche.cli.main import main; main()"
    )
    with Terminal(program=(sys.executable, "-c", program)) as terminal:
        terminal.press("secret")
        assert terminal.wait_for_exit() == 1
        assert b"unexpected TypeError" in terminal.raw


def test_what_is_typed_before_the_chat_and_its_model_picker_open_is_in_the_draft(home):
    with Terminal() as terminal:
        terminal.press("typed early, ")
        terminal.wait("Choose a model")
        terminal.press("and typed late")
        terminal.drain(0.5)
        terminal.press(ESC)
        terminal.wait(
            lambda: "Choose a model" not in terminal.text and "typed early, and typed late" in terminal.text
        )


def test_ctrl_c_while_the_modules_load_is_a_quiet_exit():
    program = (
        "import sys, signal\n"
        "signal.signal(2, signal.default_int_handler)\n"  # A run in the background inherits ignoring it.
        "sys.addaudithook(lambda _, what: what[:1] == ('typer',) and signal.raise_signal(2))\n"
        "from psyche.cli.main import main; main()"
    )
    with Terminal(program=(sys.executable, "-c", program)) as terminal:
        assert (terminal.wait_for_exit(), terminal.raw) == (130, b"")


def test_choosing_a_running_server_opens_the_chat_again_on_it(home, server):
    server.models = [{"id": "on-my-server"}]
    server.scripts.append(["Hello from the server."])
    with Terminal(first_run=True, model__local_servers=server.url) as terminal:
        terminal.wait("on-my-server")
        terminal.press("\x1b[F\x1b[A\x1b[A\r")  # End, then up past the file and the address.
        terminal.wait("What should I call you?")
        terminal.press("Ada\r")
        terminal.wait("start from that history")
        terminal.press("\r")
        terminal.wait("Say anything.")
        terminal.say("Hi")
        terminal.wait("Hello from the server.")
    assert "My name is Ada." in server.requests[0]["messages"][0]["content"]
