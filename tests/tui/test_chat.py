import asyncio

import pytest
from textual import events

from psyche.tui.markdown.view import MarkdownView
from psyche.types.errors import ModelError
from psyche.types.events import Notice, PromptProgress, TextDelta, ThoughtDelta
from tests.support.minds import Rig, until
from tests.support.scripted import HANG

HOSTILE = "[/INST] [/ List<int> [b]x[/b] [@click=app.quit]q \x1b]0;t\x07"
SHOWN = "[/INST] [/ List<int> [b]x[/b] [@click=app.quit]q ␛]0;t␇"


async def test_markdown_is_drawn_and_code_is_highlighted(rig, launch):
    rig.backend.replies.append(
        list("# Title\n\nline one\n**line two**\n\n- 2*3*4\n\n```python\ndef f(): ...\n```\nEnd")
    )
    async with launch(rig) as screen:
        await screen.send("Go")
        await screen.shows("End")
        lines = [line.strip() for line in screen.text.splitlines()]
        assert {"Title", "line one", "line two", "• 2*3*4", "def f(): ..."} <= set(lines)
        (code,) = (line for line in screen.chat.query_one(MarkdownView).lines if line.code)
        assert len({span.style for span in code.text.spans}) > 2


async def test_outside_text_is_shown_as_written_everywhere(rig, launch):
    rig.backend.replies.append([ThoughtDelta(HOSTILE), TextDelta(HOSTILE), ModelError(HOSTILE)])
    rig.backend.dreams.append(HOSTILE)
    async with launch(rig) as screen:
        screen.app.post_message(events.Paste(HOSTILE))
        await screen.shows(SHOWN)
        await screen.press("enter")
        await until(lambda: screen.text.count(SHOWN) == 4)  # The message, reply, error and thought.

        await rig.say(HOSTILE)
        await rig.mind.dream()
        await screen.send("/new")
        await screen.send("INST List")
        await screen.shows("you: [/INST] [/ List<int>")
        await screen.send("/dreams")
        await screen.shows(SHOWN)
        assert "\x1b" not in screen.text


async def test_enter_sends_and_ctrl_j_adds_a_line(rig, launch):
    async with launch(rig) as screen:
        await screen.press("a", "ctrl+j", "b", "enter")
        await screen.shows("Noted.")
        assert rig.messages[0].content == "a\nb"
        assert screen.chat.message_box.text == ""


async def test_a_thought_goes_to_the_panel_which_otherwise_takes_no_room(rig, launch):
    rig.backend.replies.append([ThoughtDelta("pondering"), TextDelta("Answer.")])
    async with launch(rig) as screen:
        assert not screen.chat.thoughts.display
        await screen.press("ctrl+r")
        await screen.send("Go")
        await screen.shows("Answer.")
        await screen.shows("pondering")
        assert screen.chat.thoughts.text == "pondering"
        assert screen.text.count("pondering") == 1

        await screen.send("/thinking off")
        await screen.send("Again")
        await screen.shows("Noted.")
        assert [prompt.thinking for prompt in rig.backend.chat_prompts] == [True, False]
        assert not screen.chat.thoughts.display


async def test_the_status_line_shows_reading_progress_then_speed_and_context(rig, launch):
    gate = asyncio.Event()
    rig.backend.replies.append([PromptProgress(1000, 4000), gate, "Done."])
    async with launch(rig) as screen:
        await screen.send("Go")
        await screen.shows("scripted · reading ━━╌╌╌╌╌╌╌╌ 25%")
        gate.set()
        await screen.shows("tok/s")
        await screen.shows("/8,192 ctx")


@pytest.mark.parametrize("key", ["ctrl+c", "escape"])
async def test_a_stop_keeps_and_marks_the_reply_and_spares_the_draft(rig, launch, key):
    rig.backend.replies.append(["Once upon", HANG])
    async with launch(rig) as screen:
        await screen.send("Story")
        await screen.shows("Once upon")
        await screen.press("x", key)
        await screen.shows("interrupted")
        assert screen.chat.message_box.text == "x"
    async with launch(rig) as screen:
        await screen.shows("Once upon")
        await screen.shows("interrupted")


async def test_ctrl_c_reaches_a_reply_from_inside_the_palette(rig, launch):
    rig.backend.replies.append(["Once upon", HANG])
    async with launch(rig) as screen:
        await screen.send("Story")
        await screen.shows("Once upon")
        await screen.press("ctrl+p")
        await screen.shows("/retry")
        await screen.press("ctrl+c")
        await until(lambda: screen.app.screen is screen.chat)
        await screen.shows("interrupted")


async def test_idle_ctrl_c_copies_then_clears_then_quits_on_a_second_press(rig, launch):
    rig.backend.replies.append("Copy **these** words")
    async with launch(rig) as screen:
        await screen.send("Go")
        await screen.shows("Copy these words")
        await screen.press("x")
        await screen.pilot.mouse_down(MarkdownView, offset=(7, 0))
        await screen.pilot.hover(MarkdownView, offset=(11, 0))
        await screen.pilot.mouse_up(MarkdownView, offset=(11, 0))
        await screen.press("ctrl+c")
        assert (screen.app.clipboard, screen.chat.message_box.text) == ("these", "x")
        await screen.press("ctrl+c")
        assert screen.chat.message_box.text == ""
        await screen.press("ctrl+c")
        await screen.shows("again to quit")
        assert screen.app.return_code is None
        await screen.press("ctrl+c")
        assert screen.app.return_code == 0


async def test_a_cut_reply_is_marked(home, launch):
    async with Rig(home, model={"name": "scripted", "max_reply_tokens": 1}) as rig, launch(rig) as screen:
        rig.backend.replies.append("one two")
        await screen.send("Count")
        await screen.shows("cut at the token limit")


async def test_a_dated_badge_shows_what_was_recalled_and_is_there_after_a_restart(rig, launch):
    await rig.say("My bicycle is green.")
    rig.pass_time(days=3)
    for _ in range(2):
        async with launch(rig) as screen:
            if len(rig.backend.chat_prompts) == 1:
                await screen.send("What colour is my bicycle?")
            await screen.shows("Mar 2026, you: My bicycle is green.")


async def test_a_refused_message_comes_back_to_the_prompt(home, launch):
    async with Rig(home, window=200) as rig, launch(rig) as screen:
        await screen.send("a " * 40)
        await screen.shows("makes a prompt of")
        assert screen.chat.message_box.text == "a " * 40


async def test_an_unexpected_fault_is_a_notice_that_quotes_nothing(rig, launch):
    rig.backend.replies.append([KeyError("my diary")])
    async with launch(rig) as screen:
        await screen.send("One")
        await screen.shows("unexpected KeyError")
        await screen.send("Two")
        await screen.shows("Noted.")
        assert "my diary" not in screen.text


async def test_a_notice_from_before_the_screen_opened_is_shown(home, launch):
    rig = Rig(home)
    rig.bus.publish(Notice("Early word"))
    async with launch(rig) as screen:
        await screen.shows("Early word")
    await rig.shared.close()


async def test_a_dream_streams_to_the_panel_and_a_keystroke_ends_it(home, launch):
    async with Rig(home, dreams={"idle_seconds": 0.3}) as rig:
        await rig.say("I planted tomatoes.")
        rig.backend.dreams.append(["I dream of red", HANG])
        async with launch(rig) as screen:
            await screen.shows("I dream of red")
            await screen.press("x")
            await until(lambda: rig.store.dream_journal.latest(1))
            assert rig.store.dream_journal.latest(9)[-1].interrupted
            assert screen.chat.message_box.text == "x"
