import asyncio

import pytest

from psyche.tui.input import approval
from psyche.types.errors import ModelError
from tests.support.minds import Rig, files_holding, until
from tests.support.scripted import HANG, call

DIALOG = "Forget for good?"


@pytest.fixture(autouse=True)
def keys_count_at_once(monkeypatch):
    monkeypatch.setattr(approval, "QUIET_BEFORE_SECONDS", -1000)
    monkeypatch.setattr(approval, "QUIET_AFTER_SECONDS", 0.01)


def offer(rig, then="Please confirm.", **arguments):
    rig.backend.replies.extend([[call("offer_to_forget", **arguments)], then])


def said(rig):
    return [message.content for message in rig.messages]


def told(rig):
    return rig.backend.chat_prompts[-1].turns[-1].content


async def confirm(screen, count):
    await screen.shows(f"y forgets {count}")
    assert "Forgotten" not in screen.text
    await screen.press("y")
    await screen.shows("Forgotten")


async def test_actually_forget_that_offers_to_erase_the_last_exchange(rig, launch):
    await rig.say("I keep bees.")
    await rig.say("The [b]code is zanzibar")
    offer(rig, then=["Confirm, and zanzibar goes.", reply_may_end := asyncio.Event()])
    async with launch(rig) as screen:
        await screen.send("actually forget that")
        await screen.shows("Confirm, and zanzibar goes.")
        await screen.finish_enqueued_work()
        assert screen.app.screen is screen.chat
        assert "Nothing is erased until the user confirms" in told(rig)
        reply_may_end.set()
        await screen.shows(DIALOG)
        await screen.shows("message The [b]code is zanzibar")
        assert files_holding(rig.home, "zanzibar")
        await confirm(screen, "5 of 5")
        assert "zanzibar" not in screen.text
    assert said(rig) == ["I keep bees.", "Noted."]
    assert files_holding(rig.home, "zanzibar") == []
    before, after = rig.backend.chat_prompts[2:]
    assert (before.turns[0], before.tools) == (after.turns[0], after.tools)


@pytest.mark.parametrize("words", ["zanzibar", "my locker code"])
async def test_named_words_go_from_another_episode_and_from_the_request(rig, launch, words):
    await rig.say("The code of my locker is zanzibar")
    await rig.new_episode()
    await rig.say("I keep bees.")
    offer(rig, words=words)
    async with launch(rig) as screen:
        await screen.send(f"Please forget {words}")
        await confirm(screen, "5 of 5")
    assert said(rig) == ["I keep bees.", "Noted."]
    assert files_holding(rig.home, "zanzibar") == files_holding(rig.home, "locker") == []


async def test_a_wrong_fact_is_offered_and_the_correction_can_be_kept(rig, launch):
    await rig.mind.memory.add("I live in Leeds.")
    offer(rig, words="I live in Leeds")
    async with launch(rig) as screen:
        await screen.send("That's wrong, it is York")
        await screen.shows(DIALOG)
        await screen.press("down", "space")
        await screen.shows("Untick it to keep a correction")
        await confirm(screen, "3 of 4")
    assert said(rig) == ["That's wrong, it is York"]
    assert files_holding(rig.home, "Leeds") == []


@pytest.mark.parametrize(("arguments", "key"), [({}, "escape"), ({"words": "my locker code"}, "n")])
async def test_cancelling_erases_nothing_and_asking_again_finds_the_same(rig, launch, arguments, key):
    await rig.say("The code of my locker is zanzibar")
    async with launch(rig) as screen:
        offer(rig, **arguments)
        await screen.send("Forget my locker code")
        await screen.shows(DIALOG)
        await screen.press(key)
        await screen.shows("Nothing was erased.")
        assert len(rig.messages) == 5
        offer(rig, **arguments)
        await screen.send("No, do it")
        await confirm(screen, "")
    assert files_holding(rig.home, "zanzibar") == []


@pytest.mark.parametrize(
    ("arguments", "reason"), [({}, "no earlier exchange"), ({"words": "[b]walrus"}, "Nothing like that")]
)
async def test_with_no_match_both_the_model_and_the_user_are_told(rig, launch, arguments, reason):
    offer(rig, then="I found nothing.", **arguments)
    async with launch(rig) as screen:
        await screen.send("Forget the [b]walrus")
        await screen.shows("I found nothing.")
        await screen.shows(reason)
        await until(lambda: not screen.chat.session.reply_queue.busy)
        await screen.finish_enqueued_work()
        assert "Nothing was erased." in screen.text
        assert reason in told(rig)
        assert screen.app.screen is screen.chat


async def test_the_dialog_waits_for_queued_messages_and_other_dialogs(rig, launch):
    await rig.say("The code is zanzibar")
    offer(rig, then=["Please confirm.", first := asyncio.Event()])
    rig.backend.replies.append(["Bees are fine.", second := asyncio.Event()])
    async with launch(rig) as screen:
        await screen.send("forget that")
        await screen.shows("Please confirm.")
        await screen.send("I keep bees.")
        await screen.shows("queued")
        first.set()
        await screen.shows("Bees are fine.")
        await screen.send("/memory")
        await screen.shows("Memory: newest first")
        second.set()
        await until(lambda: not screen.chat.session.reply_queue.busy)
        await screen.finish_enqueued_work()
        assert DIALOG not in screen.text
        await screen.press("escape")
        await confirm(screen, "")
    assert said(rig) == ["I keep bees.", "Bees are fine."]


async def test_two_offers_share_a_dialog_even_if_the_reply_then_fails(rig, launch):
    for text in ("The code is zanzibar", "I keep bees.", "I own a walrus."):
        await rig.say(text)
    calls = [call("offer_to_forget", words=words) for words in ("zanzibar", "walrus")]
    rig.backend.replies.extend([calls, [ModelError("The model stopped.")]])
    async with launch(rig) as screen:
        await screen.send("Forget the code and my pet")
        await confirm(screen, "")
        assert screen.app.screen is screen.chat
    assert said(rig) == ["I keep bees.", "Noted."]


@pytest.mark.parametrize("command", ["/undo", "/new"])
async def test_an_offer_lapses_with_its_request(rig, launch, command):
    await rig.say("The code is zanzibar")
    offer(rig, then=["Please confirm.", HANG])
    async with launch(rig) as screen:
        await screen.send("forget that")
        await screen.shows("Please confirm.")
        await screen.send(command)
        await screen.shows("Nothing was erased.")
        assert screen.app.screen is screen.chat


async def test_quitting_with_an_offer_waiting_erases_nothing(rig, launch):
    await rig.say("The code is zanzibar")
    offer(rig, then=["Please confirm.", HANG])
    async with launch(rig) as screen:
        await screen.send("forget that")
        await screen.shows("Please confirm.")
    await rig.settle()
    assert said(rig)[0] == "The code is zanzibar"


async def test_typing_as_the_dialog_opens_goes_to_the_draft(rig, launch, monkeypatch):
    monkeypatch.setattr(approval, "QUIET_AFTER_SECONDS", 1000)
    await rig.say("The code is zanzibar")
    offer(rig)
    async with launch(rig) as screen:
        await screen.send("forget that")
        await screen.shows(DIALOG)
        await screen.press("y", "o")
        monkeypatch.setattr(approval, "QUIET_BEFORE_SECONDS", 1000)
        await screen.press(*"u say", "enter")
        await screen.shows("typing goes to your draft")
        assert "y forgets 5 of 5" in screen.text
        assert screen.chat.message_box.text == "you say"
        monkeypatch.setattr(approval, "QUIET_BEFORE_SECONDS", -1000)
        await screen.press("y", "enter")
        await screen.shows("Forgotten")
        assert screen.chat.message_box.text == "you say"


async def test_a_bare_forget_ticks_only_the_last_exchange(rig, launch):
    for text in ("Thanks a lot", "I keep bees.", "Thanks a lot"):
        await rig.say(text)
    async with launch(rig) as screen:
        await screen.send("/forget")
        await confirm(screen, "2 of ")
        assert said(rig) == ["Thanks a lot", "Noted.", "I keep bees.", "Noted."]
        await screen.send("/new")
        await screen.send("/forget")
        await screen.shows("Nothing was erased. This episode has no earlier exchange.")


async def test_in_private_only_what_was_kept_before_is_offered(rig, launch):
    await rig.say("The code is zanzibar")
    async with launch(rig) as screen:
        for text in ("/private", "I own a walrus."):
            await screen.send(text)
        await screen.shows("I own a walrus.")
        await screen.shows("Noted.")
        await screen.send("/forget")
        await screen.shows("Nothing was erased. This conversation is private")
        offer(rig, then="It was never kept.")
        await screen.send("forget that")
        await screen.shows("It was never kept.")
        assert "none of it is kept" in told(rig)
        offer(rig, words="zanzibar")
        await screen.send("Forget the code")
        await confirm(screen, "2 of 2")
    assert files_holding(rig.home, "zanzibar") == files_holding(rig.home, "walrus") == []


async def test_with_memory_off_the_model_is_told_so(home, launch):
    async with Rig(home, memory={"enabled": False}) as rig, launch(rig) as screen:
        offer(rig, then="There is nothing to erase.", words="zanzibar")
        await screen.send("Forget zanzibar")
        await screen.shows("There is nothing to erase.")
        assert "Memory is off" in told(rig)
