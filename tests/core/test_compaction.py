import asyncio
import re

import pytest

from psyche.core.summarise import tidy
from psyche.types.calls import ToolResult
from psyche.types.errors import ModelError
from psyche.types.events import Compacted
from psyche.types.messages import Attachment
from tests.support.minds import Rig
from tests.support.scripted import HANG, call

WINDOW = 1000


@pytest.fixture
async def rig(home):
    async with Rig(home, window=WINDOW, dreams={"enabled": False}) as rig:
        await rig.attend()
        yield rig


async def chat(rig, until, limit=40):
    for _ in range(limit):
        if until():
            return
        await rig.say(f"topic{len(rig.messages)} " + "filler " * 50)
        await rig.settle()
    pytest.fail("it never happened")


def summaries(rig):
    return rig.store.summaries.after(rig.episode, 0)


def dropped(rig):
    return rig.store.episodes.get(rig.episode).context_start


async def test_a_finished_reply_is_read_back_at_once(rig):
    await rig.say("Hello")
    await rig.settle()
    assert rig.backend.warmed[-1].turns[-1].content == "Noted."


async def test_the_oldest_half_becomes_a_summary_well_before_the_window_fills(rig):
    await chat(rig, lambda: rig.seen(Compacted))
    assert await rig.backend.measure(rig.backend.chat_prompts[-1]) < 0.65 * WINDOW
    (summary,) = summaries(rig)
    assert summary.stop == pytest.approx(len(rig.messages) / 2, abs=1)
    assert [m.id for m in rig.store.memories.sources(summary.id)] == [
        m.id for m in rig.messages[: summary.stop]
    ]

    await rig.say("Go on")
    turns = rig.backend.chat_prompts[-1].turns
    assert summary.text in turns[0].content
    assert turns[1].content.endswith(rig.messages[summary.stop].content)
    assert turns[:-1] == next(prompt for prompt in rig.backend.warmed if prompt.lane == "upcoming").turns


async def test_summaries_and_the_messages_they_replace_can_both_be_recalled(rig):
    rig.backend.summaries.append("Topics: Kites.\nFacts: A kite.\nDecisions: None.")
    await chat(rig, lambda: rig.seen(Compacted))
    await rig.say("topic0")
    assert rig.messages[-2].recalled[0].memory.id == rig.messages[0].id
    (hit,) = await rig.mind.memory.search("kites", 5)
    assert hit.excerpt.memory.kind == "summary"
    assert hit.excerpt.memory.receipts[0].message_id == rig.messages[0].id


async def test_the_switch_waits_until_the_new_prompt_is_warm(rig):
    rig.backend.upcoming_lane_open.clear()
    await chat(rig, lambda: summaries(rig))
    await rig.say("Quick question")
    assert "topic0" in rig.backend.chat_prompts[-1].turns[1].content
    assert not rig.seen(Compacted)
    rig.backend.upcoming_lane_open.set()
    await rig.settle()
    assert len(rig.seen(Compacted)) == len(summaries(rig)) == 1


async def test_a_full_window_takes_a_waiting_summary_rather_than_drop_more(rig):
    rig.backend.upcoming_lane_open.clear()
    await chat(rig, lambda: dropped(rig))
    assert dropped(rig) == summaries(rig)[0].stop
    assert summaries(rig)[0].text in rig.backend.chat_prompts[-1].turns[0].content


@pytest.mark.parametrize("script", [[HANG], [ModelError("no")], []], ids=["slow", "fails", "empty"])
async def test_without_a_summary_old_turns_are_dropped_and_summarised_later(rig, script):
    rig.backend.summaries.extend([script] * 100)
    await chat(rig, lambda: dropped(rig))
    assert not summaries(rig)
    assert len(rig.backend.generated) < 2 * len(rig.backend.chat_prompts)  # One try a turn at most.

    rig.backend.summaries.clear()
    cut = dropped(rig)
    await rig.say("Again")
    await rig.settle()
    assert summaries(rig)[0].stop == cut
    assert summaries(rig)[0].text in rig.backend.warmed[-1].turns[0].content


async def test_a_long_episode_stays_in_the_window_and_its_summaries_only_accumulate(rig):
    await chat(rig, lambda: summaries(rig))
    first = summaries(rig)[0]
    await chat(rig, lambda: len(summaries(rig)) == 20, limit=120)
    assert summaries(rig)[0] == first
    assert max([await rig.backend.measure(prompt) for prompt in rig.backend.chat_prompts]) < 0.75 * WINDOW


async def test_the_latest_five_summaries_open_a_new_episode_and_then_stay_put(rig):
    rig.backend.summaries.extend(f"Topics: Number {n}." for n in range(9))
    await chat(rig, lambda: len(summaries(rig)) == 7)
    old = rig.episode
    await rig.new_episode()
    await rig.attend()
    await rig.say("Hello")
    new, opening = rig.episode, rig.backend.chat_prompts[-1].turns[0].content
    assert [n for n in range(9) if f"Number {n}." in opening] == [2, 3, 4, 5, 6]

    rig.episode = old
    await rig.attend()
    await chat(rig, lambda: len(summaries(rig)) == 8)
    rig.episode = new
    await rig.say("Hello again")
    assert rig.backend.chat_prompts[-1].turns[0].content == opening


async def test_dream_on_request_first_writes_the_summaries_that_are_owed(home):
    async with Rig(home, window=WINDOW) as rig:
        await chat(rig, lambda: len(rig.messages) > 70)
        assert not summaries(rig)
        await rig.mind.dream()
        covered = [m.id for summary in summaries(rig) for m in rig.store.memories.sources(summary.id)]
        assert covered == [message.id for message in rig.messages[: dropped(rig)]]


async def test_after_a_stop_the_model_rests_until_the_next_keystroke(rig):
    rig.backend.replies.append(["Half", HANG])
    turn = asyncio.create_task(rig.say("Hello"))
    await rig.settle()
    rig.backend.warmed.clear()
    turn.cancel()
    await rig.settle()
    assert not rig.backend.warmed
    await rig.mind.user_active()
    await rig.settle()
    assert rig.backend.warmed


async def test_a_summary_is_shown_what_a_tool_read_and_what_was_attached(home):
    async with Rig(home, window=4096, dreams={"enabled": False}) as rig:
        await rig.attend()
        rig.backend.replies.append([request := call("read_file", path="hives.txt")])
        message_id = await rig.mind.send(
            rig.episode, "Compare", "test", [Attachment("a.txt", "Hive 1 swarmed")]
        )
        _ = [event async for event in rig.mind.respond(message_id, rig.options)]
        await rig.mind.report(
            request.call.id, ToolResult("ok", "", "Hive 3 was requeened. " + "buzz " * 3000)
        )
        _ = [event async for event in rig.mind.respond(message_id, rig.options)]
        await chat(rig, lambda: summaries(rig))
        (shown, *_) = (p.turns[-1].content for p in rig.backend.generated if p.lane == "background")
        assert all(
            part in shown for part in ("hives.txt", "Hive 3 was requeened.", "Hive 1 swarmed", "files and")
        )
        assert shown.count("buzz") < 500


async def test_a_summary_is_written_again_without_a_forgotten_message_and_keeps_its_place(rig):
    rig.backend.summaries.extend(f"Topics: Part {n}." for n in ("one", "two", "three"))
    await chat(rig, lambda: len(rig.seen(Compacted)) == 3)
    second = summaries(rig)[1]
    gone, *others = rig.store.memories.sources(second.id)
    rig.pass_time(days=2)
    rig.backend.summaries.append("Topics: Part two again.")
    await rig.mind.memory.forget([gone.id])
    await rig.settle()

    assert gone.text not in rig.backend.generated[-1].turns[-1].content
    again = summaries(rig)[1]
    assert (again.stop, again.created_at) == (second.stop, second.created_at)
    assert rig.store.memories.sources(again.id) == others
    await rig.say("Go on")
    assert re.findall(r"Part ([\w ]+)", rig.backend.chat_prompts[-1].turns[0].content) == [
        "one",
        "two again",
        "three",
    ]


async def test_a_summary_that_is_itself_forgotten_or_was_cleared_does_not_come_back(rig):
    await chat(rig, lambda: len(rig.seen(Compacted)) == 2)
    first, second = summaries(rig)
    await rig.mind.memory.forget([first.id])
    await rig.settle()
    assert summaries(rig) == [second]

    await rig.mind.clear_context(rig.episode)
    await rig.mind.memory.forget([rig.store.memories.sources(second.id)[0].id, rig.messages[-1].id])
    await rig.settle()
    await rig.say("Hello")
    assert len(summaries(rig)) == 1
    assert "This one so far" not in rig.backend.chat_prompts[-1].turns[0].content


def test_a_summary_is_kept_to_five_whole_sentences():
    written = "Topics: Dr. Lee. Extra.\nFacts: One. Two is 3.5! Three? Four.\nDecisions: Go"
    assert tidy(written) == "Topics: Dr. Lee. Facts: One. Two is 3.5! Three? Decisions: Go."
    assert tidy("Topics: Tea.\nFacts: One. Two was cut o") == "Topics: Tea. Facts: One."
    assert tidy("Sure!\n**Topics:** Tea.\n- Facts: One.") == "Topics: Tea. Facts: One."
    assert tidy("A. B. C. D. E. F.") == "A. B. C. D. E."
