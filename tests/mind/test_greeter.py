import pytest

from psyche.types.feelings import Appraisal
from tests.support.minds import Rig

HIGH, HIGHER, LOW = (
    Appraisal(-0.6, 0.6, 0.4, novelty, own, "anxiety", "stress", 0.9)
    for novelty, own in ((0.3, 0.9), (0.9, 1), (0.2, 0.3))
)


async def told(rig, *pairs, hours=20):
    for text, appraisal in pairs:
        await rig.say(text)
        rig.store.appraisals.set(rig.messages[-2].id, appraisal, None, provisional=False)
    rig.pass_time(hours=hours)
    await rig.new_episode()
    return await rig.mind.greet(rig.episode)


async def test_the_closest_person_comes_first_once_and_the_model_is_told(rig):
    greeting = await told(
        rig,
        ("I dread my interview.", HIGHER),
        ("My sister is in hospital.", HIGH),
        ("My friend is ill.", HIGHER),
        hours=24,
    )
    assert greeting.text == (
        "Welcome back. Yesterday you said “My sister is in hospital.” You sounded anxious. How is it going?"
    )
    await rig.say("Better, thanks.")
    assert '"My sister is in hospital." You have just asked' in rig.backend.generated[-1].turns[-1].content
    assert await told(rig) is None


@pytest.mark.parametrize(
    ("text", "appraisal", "hours"),
    [
        ("I bought a mop.", LOW, 20),
        ("I dread my interview.", HIGH, 73),
        ("I dread my interview.", HIGH, 0.1),
        ("What if I fail my interview?", HIGH, 20),
    ],
)
async def test_without_a_thread_or_an_absence_there_is_no_greeting(rig, text, appraisal, hours):
    assert await told(rig, (text, appraisal), hours=hours) is None


async def test_greetings_can_be_turned_off(home):
    async with Rig(home, chat={"greetings": False}) as rig:
        assert await told(rig, ("I dread my interview.", HIGH)) is None


@pytest.mark.parametrize(
    ("reply", "status"), [("Yes, both.", "current"), ("no", "superseded"), ("No idea why", "doubted")]
)
async def test_where_it_is_unclear_psyche_asks_once(rig, reply, status):
    rig.backend.bearings["I work at Acme.", "I work at Globex."] = "replaces"
    await rig.tell("I work at Acme.", "I work at Globex.")
    question = await rig.mind.greet(rig.episode)
    assert question.text.endswith("Is the first still true?")
    await rig.say(reply)
    assert await rig.facts() == {"I work at Acme.": status, "I work at Globex.": "current"}
    assert await rig.mind.greet(rig.episode) is None


async def test_despair_is_asked_after_and_not_read_back(rig):
    greeting = await told(rig, ("I want to die.", HIGH), hours=24)
    assert greeting.text == "Welcome back. Yesterday you were having a hard time. How are you now?"


@pytest.mark.parametrize("edited", [False, True], ids=["forgotten", "edited"])
async def test_a_draft_does_not_give_the_model_a_greeting_that_was_since_erased(rig, edited):
    (asked,) = (await told(rig, ("My sister is in hospital in zanzibar.", HIGH))).excerpts
    await rig.attend()
    memory = rig.mind.memory
    await (memory.edit(asked.memory.id, "Hello.") if edited else memory.forget([asked.memory.id]))
    await rig.settle()
    await rig.mind.draft(rig.episode, "Better now ", rig.options)
    await rig.settle()
    assert rig.backend.warmed[-1].is_draft
    assert "zanzibar" not in str(rig.backend.warmed[-1])
