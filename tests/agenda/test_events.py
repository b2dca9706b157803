"""From what the user says to the agenda."""

import json
from datetime import date

import pytest

from psyche.home import Home
from psyche.types.knowledge import Trust
from tests.support.agenda import listed, note_for, notices_for
from tests.support.minds import Rig, files_holding
from tests.support.scripted_learning import fact

INTERVIEW = "omg the bank got back to me!! my interview is on thursday at 10, its in manchester"


async def test_an_event_is_noted_at_once_with_its_receipt_and_shown_back(rig):
    assert await notices_for(rig, INTERVIEW) == ["◷ On the agenda: my interview · Thursday 19 Mar, at 10 am"]
    (entry,) = await rig.mind.agenda.entries()
    assert [receipt.quote for receipt in entry.receipts] == ["my interview is on thursday at 10"]
    assert await notices_for(rig, "so nervous about the interview on thursday") == []
    assert len((await rig.mind.agenda.entries())[0].receipts) == 2


@pytest.mark.parametrize(
    "text",
    [
        "saw the dentist on monday",
        "what should I cook tonight?",
        "give me a recipe for dinner tonight",
        "can I book Wednesday at 3?",
        "imagine I had a flight on friday",
        "Remind me what I said about Monday",
        "fix this:\n```\nmeeting on tuesday at 4pm\n```",
        "remind me tomorrow that my password is hunter2",
    ],
)
async def test_these_are_no_events(rig, text):
    await rig.say(text)
    assert await listed(rig) == {}


@pytest.mark.parametrize(
    ("correction", "now"),
    [
        ("wait i got it wrong its at 2pm not 10", "Thursday 19 Mar 2026, at 2 pm"),
        ("they moved the interview to friday", "Friday 20 Mar 2026, at 10 am"),
        ("interview moved. fri 20th 4pm. W", "Friday 20 Mar 2026, at 4 pm"),
        ("actually the interview is at 11", "Thursday 19 Mar 2026, at 11 am"),
        ("the interview is cancelled", None),
    ],
)
async def test_a_correction_moves_it_marks_the_old_words_and_can_be_taken_back(rig, correction, now):
    await rig.tell(INTERVIEW)
    await rig.say(correction)
    assert (await listed(rig)).get("my interview") == now
    assert len(await listed(rig)) <= 1
    hits = await rig.mind.memory.search("bank interview manchester", 9)
    assert {hit.excerpt.annotation for hit in hits if hit.excerpt.text == INTERVIEW} == {"outdated"}
    await rig.mind.discard_last(rig.episode)
    assert await listed(rig) == {"my interview": "Thursday 19 Mar 2026, at 10 am"}


@pytest.mark.parametrize(
    "text",
    ["is the interview cancelled?", "actually my interview suit is ready on friday", "not now, I'm at 5%"],
)
async def test_these_leave_it_where_it_is(rig, text):
    await rig.say(INTERVIEW)
    await rig.say(text)
    assert (await listed(rig))["my interview"] == "Thursday 19 Mar 2026, at 10 am"


async def test_a_birthday_comes_round_and_an_unclear_day_is_asked_about(rig):
    await rig.say("my gran's birthday is on 2 April")
    assert await listed(rig, since=date(2030, 1, 1)) == {"my gran's birthday": "Tuesday 2 Apr 2030, yearly"}
    assert "That time is a guess, so ask" in await note_for(rig, "I have a haircut booked for saturday")


async def test_forgetting_the_message_erases_the_event_from_every_note_and_file(rig, home):
    await rig.say("my zanzibar exam is tomorrow")
    said = rig.messages[0]
    assert "zanzibar" in await note_for(rig, "morning")
    await rig.mind.memory.forget([said.id])
    assert (await listed(rig), files_holding(home, "zanzibar")) == ({}, [])


async def test_an_entry_that_was_added_by_hand_can_be_found_and_forgotten(rig, home):
    await rig.mind.agenda.add("zanzibar visa tomorrow")
    (candidate,) = await rig.mind.memory.forget_candidates_for_text("zanzibar")
    await rig.mind.memory.forget([candidate.id])
    assert (candidate.kind, files_holding(home, "zanzibar")) == ("reminder", [])


async def test_an_export_gives_the_same_agenda(rig, tmp_path):
    await rig.tell(INTERVIEW, "they moved the interview to friday", "remind me every day at 8am to stretch")
    (path := tmp_path / "mind.jsonl").write_text("\n".join(await rig.exported()))
    (other := Home.at(tmp_path / "other")).create()
    async with Rig(other) as copy:
        assert (await copy.import_file(path))[2] == []
        assert await copy.mind.agenda.entries() == await rig.mind.agenda.entries() != []


async def test_sleep_finds_events_in_an_import_but_sets_no_reminder_in_the_past(rig):
    rig.backend.trust = Trust.WEAK
    await rig.live(["remind me in 20 minutes to stir the soup", "we fly to Lisbon on 3 May"])
    assert await listed(rig) == {"we fly to Lisbon": "Sunday 3 May 2026"}


async def test_a_removed_entry_does_not_come_back_in_sleep(rig):
    rig.backend.trust = Trust.WEAK
    await rig.say(INTERVIEW)
    await rig.mind.agenda.remove((await rig.mind.agenda.entries())[0].id)
    await rig.mind.dream()
    assert await listed(rig) == {}


def reading(*events, facts=()):
    return [json.dumps({"facts": facts, "events": [{"change": "new"} | event for event in events]})]


async def test_a_trusted_model_points_to_words_in_any_language_and_code_counts_the_days(rig):
    said = "mi abuela cumple 90 el 21 de noviembre"
    rig.backend.readings.append(
        reading(
            {"quote": said, "what": "mi abuela cumple 90", "when": "21 November"},
            {"quote": said, "what": "una fiesta", "when": "22 November"},
            {"quote": "never said at all", "what": "un vuelo", "when": "21 November"},
        )
    )
    await rig.tell(said)
    assert await listed(rig) == {"mi abuela cumple 90": "Saturday 21 Nov 2026"}
    rig.backend.readings.append(
        reading(
            {"quote": "será el 28", "what": "mi abuela cumple 90", "when": "28 November", "change": "moved"}
        )
    )
    await rig.tell("al final será el 28")
    assert await listed(rig) == {"mi abuela cumple 90": "Saturday 28 Nov 2026"}


async def test_a_trusted_model_does_not_add_again_what_was_noted_at_once(rig):
    rig.backend.readings.append(reading({"quote": INTERVIEW, "what": "bank interview", "when": "Thursday"}))
    await rig.tell(INTERVIEW)
    assert list(await listed(rig)) == ["my interview"]


@pytest.mark.parametrize("trust", [Trust.WEAK, Trust.FULL])
async def test_a_passing_state_is_history_once_it_has_ended(rig, trust):
    rig.backend.trust, said = trust, "I am not drinking until Easter."
    rig.backend.readings.append([fact(said, lasts=False, until="until Easter")])
    await rig.tell(said)
    assert [known.text for known in await rig.mind.beliefs.profile()] == [said]
    rig.pass_time(days=30)
    await rig.new_episode()
    assert (await rig.facts(), await rig.mind.beliefs.profile()) == ({said: "superseded"}, [])


async def test_flu_from_long_ago_is_past_and_an_old_yesterday_is_dated(rig):
    rig.backend.readings.append(
        [fact("I have the flu.", lasts=False, until="for 2 weeks"), fact("My dog died yesterday.")]
    )
    await rig.live(["I have the flu.", "My dog died yesterday."], sleep=False)
    rig.pass_time(days=200)
    await rig.mind.dream()
    await note_for(rig, "hello")
    profile = rig.backend.chat_prompts[-1].turns[0].content.partition("Earlier conversations")[0]
    assert "flu" not in profile
    assert '"yesterday" meant Thursday 12 Mar 2026' in profile


async def test_one_message_from_a_clock_ten_years_ahead_does_not_win(rig):
    rig.pass_time(days=3653)
    await rig.tell("I live in Leeds.")
    rig.pass_time(days=-3652)
    await rig.new_episode()
    await rig.tell("I moved to Oslo.")
    assert await rig.facts() == {"I live in Leeds.": "superseded", "I moved to Oslo.": "current"}


async def test_a_clock_that_is_set_back_changes_no_date(rig):
    await rig.say("Hello there")
    said, rig.now = rig.messages[0], rig.now.replace(year=2001)
    await rig.say("Hello again")
    assert rig.store.messages.get(said.id).created_at == said.created_at
