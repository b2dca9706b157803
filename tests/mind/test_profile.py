"""The profile and the recent days: what is in them, and when an episode's are refreshed."""

import pytest

from psyche.types.completions import Completion, Turn
from psyche.types.errors import InputError
from tests.support.commands import psyche, psyche_json
from tests.support.minds import Rig, until


def system(rig):
    return rig.backend.chat_prompts[-1].turns[0].content


def read_in_spare_cache(rig, text):
    return any(prompt.lane == "upcoming" and text in prompt.turns[0].content for prompt in rig.backend.warmed)


async def test_an_episode_resumed_every_day_gains_yesterdays_facts_in_a_pause(rig):
    await rig.attend()
    for day, thing in enumerate(("bees", "hens", "goats")):
        assert await rig.mind.open_episode() == rig.episode
        await rig.attend()
        await rig.settle()
        await rig.say(f"I keep {thing}.")
        assert system(rig).count("I keep") == day
        await rig.mind.dream()
        await rig.say("Anyway.")
        await rig.settle()
        assert thing not in system(rig)
        rig.pass_time(hours=23)
    assert '- 15 Mar 2026: "I keep hens."' in system(rig)
    assert read_in_spare_cache(rig, "hens")


async def test_a_dream_that_was_asked_for_leaves_the_changed_profile_read(rig):
    await rig.tell("I live in Leeds.")
    await rig.attend()
    await rig.say("I moved to Oslo.")
    await rig.settle()
    before = system(rig)
    await rig.mind.dream()
    await rig.settle()
    read_ahead = rig.backend.warmed[-1].turns[0].content
    await rig.say("Anyway.")
    assert read_ahead == system(rig) != before


async def test_a_message_sent_during_a_refresh_keeps_the_prompt_that_is_cached(rig):
    await rig.attend()
    await rig.say("Hello there.")
    before = system(rig)
    rig.backend.upcoming_lane_open.clear()
    await rig.mind.memory.add("I keep bees.")
    await rig.settle()
    await rig.mind.draft(rig.episode, "Still typing ", rig.options)
    await until(lambda: any(prompt.is_draft for prompt in rig.backend.warmed))
    await rig.say("Still typing this.")
    assert system(rig) == before

    rig.backend.upcoming_lane_open.set()
    await rig.settle()
    await rig.say("And now?")
    assert "I keep bees." in system(rig)


async def test_a_fact_that_is_taken_out_leaves_at_once_and_its_replacement_stays_out(rig):
    await rig.tell("I live in Leeds.")
    await rig.attend()
    await rig.say("Hello there.")
    assert ': "I live in Leeds."' in system(rig)
    await rig.mind.beliefs.set_in_profile((await rig.fact("Leeds")).id, shown=False)
    await rig.settle()
    await rig.say("Where do I live?")
    assert ': "I live in Leeds."' not in system(rig)
    assert "Leeds" in rig.backend.chat_prompts[-1].turns[-1].content

    await rig.tell("I moved to Oslo.")
    assert await rig.mind.beliefs.profile() == []


async def test_an_unsure_fact_can_be_put_in_until_the_profile_is_full(home):
    async with Rig(home, memory={"profile_tokens": 20}) as rig:
        await rig.tell("I keep bees.", "I probably have gout, I guess.")
        beliefs, gout = rig.mind.beliefs, await rig.fact("gout")
        await beliefs.set_in_profile(gout.id, shown=True)
        assert await beliefs.profile() == [gout]
        with pytest.raises(InputError, match="full"):
            await beliefs.set_in_profile((await rig.fact("bees")).id, shown=True)
        assert await beliefs.profile() == [gout]


async def test_clients_with_no_pauses_get_the_latest_profile_too(rig):
    async def ask_as_a_caller(*texts):
        turns = tuple(Turn("assistant" if n % 2 else "user", text) for n, text in enumerate(texts))
        _ = [event async for event in rig.mind.complete(Completion(turns, "api"))]
        return system(rig)

    await rig.say("Hello there.")
    await ask_as_a_caller("Hello again.")
    await rig.mind.memory.add("I keep bees.")
    await rig.say("And now?")
    assert "I keep bees." in system(rig)
    assert "I keep bees." in await ask_as_a_caller("Hello again.", "Noted.", "And now?")
    rig.episode = await rig.mind.open_private()
    await rig.say("Psst.")
    assert "I keep bees." in system(rig)


async def test_no_recent_day_is_skipped_for_a_fact_that_is_doubtful_or_was_rejected(rig):
    await rig.live(["I keep bees."], ["I might possibly have gout, I guess."], ["I play the tuba."])
    await rig.mind.beliefs.review((await rig.fact("bees")).id, agreed=False)
    await rig.say("Hello there.")
    days = system(rig).partition("Earlier conversations:\n")[2].splitlines()
    assert [day[:8] for day in days] == ["- 11 Mar", "- 12 Mar", "- 13 Mar"]
    assert [day.endswith("has changed since.") for day in days] == [True, False, False]


def test_the_command_prints_the_profile_with_dates_and_no_model():
    assert psyche_json("profile") == []
    fact = psyche_json("memory", "add", "I keep \x1b[31mbees.")
    assert [memory["id"] for memory in psyche_json("profile")] == [fact["id"]]
    assert psyche("profile").stdout.endswith(f"{fact['created_at'][:4]}  I keep ␛[31mbees.\n")
