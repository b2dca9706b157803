import asyncio
import gc
import weakref

import pytest
from textual import events

from psyche.tui.transcript.exchange import ExchangeView
from psyche.types.calls import Options
from psyche.types.errors import ModelError
from tests.support.minds import until
from tests.support.scripted import HANG


@pytest.fixture(autouse=True)
def no_real_clipboard(monkeypatch):
    monkeypatch.delenv("TMUX", raising=False)
    monkeypatch.setenv("SSH_CONNECTION", "test")


def contents(rig):
    return [message.content for message in rig.messages]


async def test_up_recalls_earlier_prompts_and_down_returns_to_the_draft(rig, launch):
    await rig.say("two\nlines")
    async with launch(rig) as screen:
        await screen.send("/status")
        drafts = []
        for key in ("x", "up", "up", "up", "down", "down"):
            await screen.press(key)
            drafts.append(screen.chat.message_box.text)
        assert drafts == ["x", "/status", "two\nlines", "two\nlines", "/status", "x"]


async def test_a_retried_reply_leaves_the_screen_the_prompt_and_recall(rig, launch):
    rig.backend.replies.extend(["Your dog is Zorblax.", "I do not know."])
    async with launch(rig) as screen:
        await screen.send("My dog?")
        await screen.shows("Zorblax")
        assert await rig.mind.memory.search("Zorblax", 5)
        await screen.send("/retry")
        await screen.shows("I do not know.")
        assert "Zorblax" not in screen.text
        assert screen.text.count("My dog?") == 1
        assert rig.backend.generated[0] == rig.backend.generated[1]
        assert await rig.mind.memory.search("Zorblax", 5) == []


async def test_a_retry_that_fails_leaves_the_earlier_reply(rig, launch):
    rig.backend.replies.extend(["A good answer.", [ModelError("The server is down.")]])
    await rig.say("Well?")
    async with launch(rig) as screen:
        await screen.send("/retry")
        await screen.shows("The server is down.")
        await screen.shows("A good answer.")
        assert (contents(rig), screen.chat.message_box.text) == (["Well?", "A good answer."], "")


async def test_undo_takes_back_a_queued_message_and_lets_the_reply_go_on(rig, launch):
    rig.backend.replies.append(["First", gate := asyncio.Event(), " and last."])
    async with launch(rig) as screen:
        await screen.send("One")
        await screen.shows("First")
        await screen.send("Two")
        await screen.send("/retry")
        await screen.shows("still waiting")
        await screen.send("/undo")
        await screen.shows("taken back")
        gate.set()
        await screen.shows("First and last.")
        assert "Two" not in screen.text + "".join(contents(rig))


async def test_a_failed_message_that_is_erased_from_the_prompt_is_never_sent(rig, launch):
    rig.backend.replies.append([ModelError("The server is down.")])
    async with launch(rig) as screen:
        await screen.send("Delete everything")
        await screen.shows("The server is down.")
        await screen.press("ctrl+c")
        await screen.send("Hello")
        await screen.shows("Noted.")
        assert "Delete" not in rig.backend.chat_prompts[-1].turns[-1].content


async def test_an_unsent_draft_outlives_the_editing_of_an_earlier_prompt(rig, launch):
    await rig.say("old")
    async with launch(rig) as screen:
        await screen.press(*"new", "up", "s", "enter", "up", "up")
        assert screen.chat.message_box.text == "new"


async def test_an_edit_replaces_the_exchange_only_when_it_is_sent(rig, launch):
    await rig.say("Helo")
    async with launch(rig) as screen:
        await screen.send("/edit")
        await screen.shows("editing your last message")
        await screen.press("escape")
        assert (screen.chat.message_box.text, contents(rig)) == ("", ["Helo", "Noted."])
        await screen.send("/edit")
        await screen.shows("editing your last message")
        await screen.press("backspace", *"lo", "enter")
        await until(lambda: contents(rig) == ["Hello", "Noted."])
        assert "Helo" not in screen.text


async def test_undo_goes_back_exchange_by_exchange_but_not_past_a_clear(rig, launch):
    await rig.say("Zero")
    await rig.mind.clear_context(rig.episode)
    await rig.say("One")
    await rig.say("Two")
    async with launch(rig) as screen:
        for _ in range(3):
            await screen.send("/undo")
        await screen.shows("has left the working context")
        assert contents(rig) == ["Zero", "Noted."]
        assert "Two" not in screen.text


async def test_a_backend_error_keeps_the_draft_and_sending_it_again_works(rig, launch):
    rig.backend.replies.append([ModelError("The server is down.")])
    async with launch(rig) as screen:
        await screen.send("Hello")
        await screen.shows("The server is down.")
        assert screen.chat.message_box.text == "Hello"
        await screen.press("enter")
        await screen.shows("Noted.")
        assert contents(rig) == ["Hello", "Noted."]


async def test_a_message_sent_while_busy_is_stored_and_queued_and_outlives_a_stop(rig, launch):
    rig.backend.replies.extend([["First", HANG], "Second."])
    async with launch(rig) as screen:
        await screen.send("One")
        await screen.shows("First")
        await screen.send("Two")
        await screen.shows("queued")
        assert contents(rig)[-1] == "Two"
        await screen.press("ctrl+c")
        await screen.shows("Second.")


async def test_after_a_stop_nothing_is_read_until_the_next_key(rig, launch):
    rig.backend.replies.append(["First", HANG])
    async with launch(rig) as screen:
        await screen.send("One")
        await screen.shows("First")
        rig.backend.warmed.clear()
        await screen.press("ctrl+c")
        await screen.shows("interrupted")
        await rig.settle()
        assert not rig.backend.warmed
        await screen.press("x")
        await until(lambda: rig.backend.warmed)


async def test_copy_takes_the_reply_or_its_code_and_tells_tmux(rig, launch, tmp_path, monkeypatch):
    (tmp_path / "tmux").write_text(f'#!/bin/sh\n{{ echo "$@"; cat; }} > {tmp_path}/told\n')
    (tmp_path / "tmux").chmod(0o755)
    rig.backend.replies.append(reply := "Run:\n\n```sh\nls -l\n```\n\nThen rest.")
    await rig.say("How?")
    async with launch(rig) as screen:
        await screen.send("/copy")
        await until(lambda: screen.app.clipboard == reply)
        monkeypatch.setenv("TMUX", "test")
        monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
        await screen.send("/copy code")
        told = tmp_path / "told"
        await until(lambda: told.exists() and told.read_text() == "load-buffer -w -\nls -l")


async def test_a_mention_completes_and_attaches_its_file(rig, launch, tmp_path):
    (tmp_path / "my docs").mkdir()
    (tmp_path / "my docs" / "plan.md").write_bytes(b"\xef\xbb\xbfStep ```one```\r\n")
    async with launch(rig) as screen:
        await screen.press(*"Ask @sam about @my", "tab", "tab")
        assert screen.chat.message_box.text == 'Ask @sam about @"my docs/plan.md" '
        await screen.press("enter")
        await screen.shows("+ my docs/plan.md (1 line)")
        await screen.shows("Noted.")
        assert rig.backend.generated[0].turns[-1].content.endswith("````\nStep ```one```\n\n````")
        assert rig.messages[0].content == 'Ask @sam about @"my docs/plan.md" '


async def test_a_binary_file_is_refused_and_pasted_lines_attach_nothing(rig, launch, tmp_path):
    (tmp_path / "a.png").write_bytes(b"\x89PNG")
    async with launch(rig) as screen:
        await screen.send("See @a.png, please")
        await screen.shows("not UTF-8 text")
        await screen.press("ctrl+c")
        screen.app.post_message(events.Paste("Someone wrote\n@a.png"))
        await screen.shows("Someone wrote")
        await screen.press("enter")
        await screen.shows("Noted.")
        assert rig.messages[0].attachments == ()


async def test_episodes_are_searched_renamed_exported_and_resumed(rig, launch, tmp_path):
    await rig.say("Hello")
    await rig.say("Tell me about [b]walruses")
    old = rig.episode
    await rig.new_episode()
    await rig.say("Something else")
    async with launch(rig) as screen:
        await screen.send("/episodes")
        await screen.shows("2 messages  Something else")
        await screen.press(*'walr"')
        await until(lambda: "2 messages" not in screen.text)
        await screen.press("ctrl+r", *"../Zoo", "enter")
        await screen.shows("4 messages  ../Zoo")
        await screen.press("ctrl+s", "ctrl+s", "enter")
        await screen.shows("Tell me about [b]walruses")
        assert screen.chat.session.episode_id == old
    first, second = sorted(tmp_path.glob("psyche-2026-03-1?-zoo*.md"))
    assert first.read_text() == second.read_text()
    assert first.read_text().startswith("# ../Zoo\n\n## You, ")
    assert first.read_text().count("Noted.") == 2


async def test_context_shows_the_prompt_and_where_its_tokens_go(rig, launch):
    await rig.say("one two three")
    async with launch(rig) as screen:
        await screen.send("/context")
        await screen.shows("<user> [It is")
        assert "Your messages 3 " in " ".join(screen.text.split())
        assert f"Context: {await rig.backend.measure(rig.backend.warmed[-1])} of 8,192" in screen.text
        await screen.press("escape")
        await until(lambda: screen.app.screen is screen.chat)


async def test_the_view_follows_a_stream_unless_the_user_scrolled_up(rig, launch):
    gates = [asyncio.Event(), asyncio.Event()]
    parts = [[f"{name} {n}\n\n" for n in range(30)] for name in ("Early", "Middle", "Late")]
    rig.backend.replies.append([*parts[0], gates[0], *parts[1], gates[1], *parts[2]])
    async with launch(rig) as screen:
        await screen.send("Go")
        await screen.shows("Early 29")
        await screen.press("pageup")
        await until(lambda: "Early 29" not in screen.text)
        top = screen.chat.transcript.scroll_y
        gates[0].set()
        await until(lambda: screen.chat.transcript.max_scroll_y > 100)
        assert screen.chat.transcript.scroll_y == top
        await screen.press(*["pagedown"] * 6)
        await screen.shows("Middle 29")
        gates[1].set()
        await screen.shows("Late 29")


async def test_a_long_episode_mounts_only_its_end_and_pages_back(rig, launch):
    for number in range(25):
        await rig.say(f"Message {number}.")
    async with launch(rig) as screen:
        await screen.shows("Message 24.")
        assert len(screen.chat.query(ExchangeView)) == 10
        for _ in range(30):
            await screen.press("pageup")
        await screen.shows("Message 0.")
        assert len(screen.chat.query(ExchangeView)) == 25


async def test_what_has_left_the_screen_is_not_kept_in_memory(rig, launch):
    async with launch(rig) as screen:
        await screen.send("I keep bees.")
        await screen.shows("Noted.")
        drawn = [weakref.ref(widget._styles_cache) for widget in screen.chat.transcript.query("*")]
        await screen.send("/new")
        await screen.send("And hens.")
        await screen.shows("Noted.")
        gc.collect()
        assert {lines() for lines in drawn} == {None}


async def test_the_status_line_counts_only_its_own_episode(rig, launch):
    async with launch(rig) as screen:
        await screen.send("I keep bees.")
        await screen.shows("Noted.")
        await until(lambda: not screen.chat.session.reply_queue.busy and rig.bus.status.activity == "ready")
        other = await rig.mind.open_episode(new=True)
        async for _ in rig.mind.respond(await rig.mind.send(other, "Hens " * 300, "test"), Options()):
            pass
        await until(lambda: screen.chat.status_line.status.context_episode == other)
        assert 0 < screen.chat.status_line.status.context_used < rig.bus.status.context_used - 200
