"""Recall by keyword alone, as it is until the index is ready."""

import pytest

from psyche.events import TextDelta, ThoughtDelta


async def texts(rig, query):
    return [hit.excerpt.memory.text for hit in await rig.mind.search(query, 10) if hit.relevant]


@pytest.mark.parametrize("query", ['"', "NEAR(", "don't", "a OR", "*", "text:", "\0", "\ud800", "", "'; --"])
async def test_no_query_is_an_error(rig, query):
    await rig.say("Walrus")
    assert await texts(rig, query) == []
    assert await texts(rig, f"{query} walrus") == ["Walrus"]


async def test_what_the_user_said_outranks_an_echo_and_an_earlier_asking(rig):
    rig.backend.replies.append("Your sister lives in Oslo.")
    await rig.say("My sister lives in Oslo.")
    await rig.say("Where does my sister live?")
    assert (await texts(rig, "Where does my sister live?"))[0] == "My sister lives in Oslo."


async def test_a_long_message_is_one_hit_that_points_at_the_right_part(rig):
    await rig.say(
        "The meeting ran on. " * 50 + "My passport is in the blue drawer. " + "The meeting ran on. " * 50
    )
    (hit,) = await rig.mind.search("passport meeting", 10)
    assert "blue drawer" in hit.excerpt.text
    assert len(hit.excerpt.text) <= 300


async def test_thoughts_and_dreams_are_never_recalled(rig):
    rig.backend.replies.append([ThoughtDelta("zeppelin"), TextDelta("Fine.")])
    rig.backend.dreams.append("I dream of a zeppelin.")
    await rig.say("How are you today?")
    assert "zeppelin" in (await rig.mind.dream()).text
    assert rig.messages[-1].thought == "zeppelin"
    assert await rig.mind.search("zeppelin", 10) == []
