import asyncio

import pytest

from psyche.config import DreamSettings
from psyche.dreams import schedule
from psyche.types.errors import ModelError
from psyche.types.events import DreamDelta, DreamEnded, DreamStarted, MemoryChanged
from psyche.types.knowledge import Cost
from tests.support.minds import Rig
from tests.support.scripted import HANG
from tests.support.scripted_learning import fact

HOUR = 3600


async def talk(rig, text="I planted tomatoes on the balcony today."):
    await rig.attend()
    await rig.say(text)
    await rig.settle()


async def test_a_dream_streams_after_the_pause_and_is_kept_with_its_sources(rig, wait):
    await talk(rig)
    await wait(rig, 58)
    assert not rig.seen(DreamStarted)
    await wait(rig, 4)
    assert [delta.text for delta in rig.seen(DreamDelta)] == ["I", " dream", " of", " the", " sea."]
    (dream,) = await rig.mind.dreams(5)
    assert (dream.text, dream.interrupted) == ("I dream of the sea.", False)
    assert [source.id for source in dream.sources] == [rig.messages[0].id]
    assert rig.backend.generated[-1].lane == "background"
    assert "tomatoes" in rig.backend.generated[-1].turns[-1].content


async def test_a_night_brings_a_few_dreams_further_and_further_apart_and_then_sleep(rig, wait):
    times = []
    await talk(rig)
    rig.backend.on_generate = lambda _: times.append(asyncio.get_running_loop().time())
    warmed = len(rig.backend.warmed)
    await wait(rig, 8 * HOUR)
    assert times[-3:] == pytest.approx([60, 300, 1260], abs=45)
    assert len(rig.seen(DreamStarted)) == 3
    assert len(rig.backend.warmed) <= warmed + 3
    assert rig.bus.status.activity == "asleep"

    await talk(rig, "Good morning! I slept well for once.")
    await wait(rig, 65)
    assert len(await rig.mind.dreams(10)) == 4


async def test_typing_puts_a_dream_off(rig, wait):
    await talk(rig)
    for _ in range(4):
        await wait(rig, 45)
        await rig.mind.user_active()
    assert not rig.seen(DreamStarted)


@pytest.mark.parametrize(
    "waker",
    [lambda rig: rig.mind.user_active(), lambda rig: rig.mind.pause_background(), lambda rig: rig.say("Hi")],
)
async def test_a_keystroke_or_request_ends_a_dream(rig, wait, waker):
    rig.backend.dreams.append(["I dream", HANG])
    await talk(rig)
    await wait(rig, 65)
    await waker(rig)
    await rig.settle()
    assert [(event.dream.text, event.dream.interrupted) for event in rig.seen(DreamEnded)] == [
        ("I dream", True)
    ]
    assert (await rig.mind.dreams(1))[0].interrupted
    assert rig.bus.status.activity == "ready"


async def test_with_no_memories_there_is_no_dream(rig, wait):
    await rig.attend()
    await wait(rig, HOUR)
    assert not rig.backend.generated


async def test_a_failing_dream_is_told_once_and_not_retried(rig, wait):
    rig.backend.dreams.extend([[ModelError("broken")]] * 50)
    await talk(rig)
    await wait(rig, HOUR)
    assert rig.notices == ["broken"]


async def test_dreams_can_be_turned_off(home, wait):
    async with Rig(home, dreams={"enabled": False}) as rig:
        await talk(rig)
        await wait(rig, HOUR)
        assert not rig.seen(DreamStarted)


async def test_the_daily_allowance_stops_idle_dreams_but_not_one_that_is_asked_for(rig, wait):
    rig.store.operation_log.record("dream", [], "sleep", rig.now, Cost(seconds=600))
    await talk(rig)
    await wait(rig, HOUR)
    assert [prompt.lane for prompt in rig.backend.generated] == ["chat"]
    assert await rig.mind.dream()


def test_the_allowance_is_smaller_on_battery():
    assert [schedule.may_dream(DreamSettings(), 200, on_battery=b) for b in (False, True)] == [True, False]


async def test_dreams_start_with_what_is_new(rig):
    for number in range(20):
        await rig.say(f"This is the long enough memory number {number}.")
    first, second = [[source.text[-3:] for source in (await rig.mind.dream()).sources] for _ in range(2)]
    assert first[0] == "19."
    assert second[0] == next(f"{n}." for n in (18, 17, 16) if f"{n}." not in first)


async def test_an_important_exchange_is_dreamt_on_first(rig):
    rig.backend.replies.append("A long reply. " * 50)
    await rig.say("It is important that the boiler is serviced.")
    await rig.say("This is a later and long enough remark.")
    assert "boiler" in (await rig.mind.dream()).sources[0].text


async def test_sleep_learns_in_the_spare_lane_says_so_and_then_dreams(rig, wait):
    await talk(rig, "I live in Leeds.")
    await wait(rig, 58)
    assert await rig.facts() == {}
    await wait(rig, 4)
    assert await rig.facts() == {"I live in Leeds.": "current"}
    assert [event.operation.action for event in rig.seen(MemoryChanged)] == ["add", "read"]
    assert {prompt.lane for prompt in rig.backend.generated[1:]} == {"background"}
    assert all(sampling.grammar or sampling.controls.schema for sampling in rig.backend.samplings[1:])
    assert rig.seen(DreamEnded)


async def test_a_keystroke_stops_a_step_and_the_next_run_finishes_it(home, wait):
    async with Rig(home) as rig:
        rig.backend.readings.extend([[fact("I live in Leeds.")], [HANG]])
        for text in ("I live in Leeds.", "Hi", "Hi", "Hi", "I keep bees."):
            await talk(rig, text)
        await wait(rig, 65)
        assert rig.bus.status.activity == "thinking back"
        await rig.mind.user_active()
        await rig.settle()
        assert rig.bus.status.activity == "ready"
        leeds = await rig.fact("Leeds")
    async with Rig(home) as rig:
        await rig.attend()
        await wait(rig, 65)
        assert await rig.facts() == {"I live in Leeds.": "current", "I keep bees.": "current"}
        assert await rig.fact("Leeds") == leeds


async def test_an_extraction_that_keeps_failing_adds_nothing_and_is_given_up(rig, wait):
    rig.backend.readings.extend([[ModelError("broken")]] * 100)
    await talk(rig, "I live in Leeds.")
    history = rig.messages
    for _ in range(20):
        await wait(rig, 70)
        await rig.attend()
    assert (rig.notices, len(rig.backend.readings)) == (["broken"] * 3, 97)
    assert (rig.messages, await rig.facts()) == (history, {})


async def test_a_large_import_is_read_within_the_allowance_most_important_first(rig, wait):
    await rig.live(*([f"I collect {thing}."] for thing in ("stamps", "maps", "clocks")), sleep=False)
    for episode, importance in zip(await rig.mind.history.episodes("", 9), (0.1, 0.9, 0.5), strict=True):
        rig.store.messages.mark(rig.store.messages.between(episode.id, 0), importance, important=False)
    rig.backend.on_generate = lambda prompt: (
        "I collect" in prompt.turns[-1].content
        and rig.store.operation_log.record("read", [], "sleep", rig.now, Cost(seconds=550))
    )
    await rig.attend()
    await wait(rig, HOUR)
    assert list(await rig.facts()) == ["I collect maps."]
    assert rig.seen(DreamEnded)
