"""What was read by rules, or by a lesser model, is read again by a better one."""

import pytest

from psyche.learning import exam
from psyche.mnemosyne.facts.claim import CONTRADICTED
from psyche.types.knowledge import Trust
from tests.support.learning import recalled, requests
from tests.support.scripted_learning import fact


@pytest.fixture
def weak(rig):
    rig.backend.trust = Trust.WEAK
    return rig


async def sleep_on_a_better_model(rig):
    rig.store.exams.save(rig.bus.status.model, exam.version(), Trust.FULL)
    await rig.mind.dream()


async def test_a_better_model_sets_junk_aside_and_finds_what_was_missed(weak):
    await weak.tell("I keep forgetting. I keep bees. Nurse, 12 years.")
    bees = await weak.fact("bees")
    weak.backend.readings.append([fact("I keep bees."), fact("I am a nurse.", "Nurse, 12 years.")])
    await sleep_on_a_better_model(weak)
    assert await weak.facts() == {
        "I keep forgetting.": "superseded",
        "I keep bees.": "current",
        "I am a nurse.": "current",
    }
    assert (await weak.fact("bees")).id == bees.id
    assert {annotation for _, annotation in await recalled(weak, "What do I keep forgetting?")} == {None}
    await weak.mind.discard_last(weak.episode)
    await weak.mind.dream()
    assert len(requests(weak)) == 1


async def test_a_fact_that_was_wrongly_replaced_comes_back_and_one_rightly_replaced_does_not(weak):
    pairs = [("I am 34 now.", "My rent is 900."), ("I live in Leeds.", "I moved to Oslo.")]
    for old, new in pairs:
        await weak.tell(old, new)
        weak.store.facts.replace((await weak.fact(old)).id, (await weak.fact(new)).id, CONTRADICTED)
    await sleep_on_a_better_model(weak)
    held = {known.text for known in (await weak.mind.beliefs.report()).facts if known.belief.held}
    assert held == {"I am 34 now.", "My rent is 900.", "I moved to Oslo."}
    hits = await weak.mind.memory.search("34", 9)
    assert {hit.excerpt.annotation for hit in hits if "34" in hit.excerpt.text} == {None}


async def test_what_the_user_confirmed_rejected_or_forgot_stands(weak):
    await weak.tell("I keep forgetting.", "I keep wasps.", "I keep hens.")
    await weak.mind.beliefs.review((await weak.fact("forgetting")).id, agreed=True)
    await weak.mind.beliefs.review((await weak.fact("wasps")).id, agreed=False)
    await weak.mind.memory.forget([(await weak.fact("hens")).id])
    await weak.mind.dream()
    weak.backend.readings.extend([[fact("I am a keeper of wasps.", "I keep wasps.")]] * 3)
    await sleep_on_a_better_model(weak)
    assert await weak.facts() == {"I keep forgetting.": "current", "I keep wasps.": "rejected"}
    assert not any("hens" in request.partition("Read:")[2] for request in requests(weak))


async def test_the_most_important_episode_is_read_again_first(weak):
    await weak.live(*([f"I collect {thing}."] for thing in ("stamps", "maps", "clocks")))
    for episode, importance in zip(await weak.mind.history.episodes("", 9), (0.1, 0.9, 0.5), strict=True):
        weak.store.messages.mark(weak.store.messages.between(episode.id, 0), importance, important=False)
    await sleep_on_a_better_model(weak)
    assert [request.split()[-1] for request in requests(weak)] == ['maps."', 'stamps."', 'clocks."']
