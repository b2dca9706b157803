from datetime import date

import pytest

from psyche.mind.client import MindClient
from psyche.types.errors import InputError
from tests.support.agenda import listed, note_for, notices_for
from tests.support.minds import Rig


async def due(rig):
    return [entry.text for entry in await rig.mind.agenda.due()]


@pytest.mark.parametrize(
    ("said", "text", "when"),
    [
        ("remind me to call mum on sunday", "call mum", "Sunday 15 Mar 2026, at 9 am"),
        (
            "can you remind me tonight to buy salt and pepper?",
            "buy salt and pepper",
            "Saturday 14 Mar 2026, at 8 pm",
        ),
        ("oh and dentist on the 18th at 3pm dont let me forget", "dentist", "Wednesday 18 Mar 2026, at 3 pm"),
        (
            "rent is due on the 1st. remind me the day before",
            "rent is due (the next day)",
            "Tuesday 31 Mar 2026, at 9 am",
        ),
        (
            "remind me every day at 8am to take my pills",
            "take my pills",
            "Sunday 15 Mar 2026, at 8 am, daily",
        ),
    ],
)
async def test_a_request_sets_one_and_the_screen_and_the_model_are_told(rig, said, text, when):
    (notice,) = await notices_for(rig, said)
    assert await listed(rig) == {text: when}
    assert notice.startswith(f"◷ Reminder set: {text} · ")
    assert f'You have just set the reminder "{text}"' in rig.backend.chat_prompts[-1].turns[-1].content


async def test_a_request_with_no_time_is_not_shown_as_set_until_the_time_is_given(rig):
    (notice,) = await notices_for(rig, "remind me to renew my passport")
    assert notice.startswith("No reminder is set")
    assert "No reminder has been set" in rig.backend.chat_prompts[-1].turns[-1].content
    await rig.say("monday at 5pm")
    assert await listed(rig) == {"renew my passport": "Monday 16 Mar 2026, at 5 pm"}


async def test_a_private_conversation_sets_nothing_but_knows_the_agenda(rig):
    await rig.say("my interview is tomorrow")
    before, rig.episode = await rig.exported(), await rig.mind.open_private()
    (notice,) = await notices_for(rig, "remind me to call the clinic on monday")
    assert "private" in notice
    assert "my interview" in rig.backend.chat_prompts[-1].turns[-1].content
    assert await rig.exported() == before


async def test_it_rings_once_across_windows_and_restarts_and_again_after_a_snooze(home):
    async with Rig(home) as rig:
        entry = await rig.mind.agenda.add("tea in 5 minutes")
        assert not await rig.mind.agenda.claim_ring(entry.id)
        rig.pass_time(hours=9)
        windows = [rig.mind, MindClient(rig.shared)]
        assert [await window.agenda.claim_ring(entry.id) for window in windows] == [True, False]
        later = rig.now
    async with Rig(home) as rig:
        rig.now = later
        assert (await due(rig), await rig.mind.agenda.claim_ring(entry.id)) == (["tea"], False)
        await rig.mind.agenda.snooze(entry.id, "in 10 minutes")
        assert await due(rig) == []
        rig.pass_time(minutes=10)
        assert await rig.mind.agenda.claim_ring(entry.id)
        await rig.mind.agenda.set_done(entry.id[:8], done=True)
        assert await due(rig) == []


async def test_a_repeat_that_was_missed_is_due_once_and_comes_round_after_it_is_done(rig):
    entry = await rig.mind.agenda.add("pills every day at 8am")
    rig.pass_time(days=5)
    assert await due(rig) == ["pills"]
    await rig.mind.agenda.set_done(entry.id, done=True)
    assert await due(rig) == []
    rig.pass_time(days=1)
    assert await due(rig) == ["pills"]
    assert len(await rig.mind.agenda.entries(date(2026, 4, 1), date(2026, 4, 8))) == 7


async def test_after_a_flight_a_single_reminder_keeps_its_instant_and_a_daily_one_its_hour(rig, zone):
    await rig.mind.agenda.add("call on Monday at 3pm")
    await rig.mind.agenda.add("pills every day at 8am")
    zone("America/New_York")
    assert await listed(rig) == {
        "pills": "Sunday 15 Mar 2026, at 8 am, daily",
        "call": "Monday 16 Mar 2026, at 11 am",
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("call mum", "no real day or time"),
        ("call mum on 31 June", "no real day or time"),
        ("call mum yesterday", "has passed"),
        ("tomorrow at 3", "what the reminder is for"),
        ("x" * 501, "500 characters"),
    ],
    ids=lambda value: value[:20],
)
async def test_a_bad_reminder_is_refused_with_its_cause(rig, text, cause):
    with pytest.raises(InputError, match=cause):
        await rig.mind.agenda.add(text)
    assert "agenda" not in await note_for(rig, "what's coming up?")
