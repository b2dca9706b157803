import pytest

from psyche.types.errors import InputError


async def opening(rig):
    await rig.new_episode()
    await rig.say("Hello")
    return rig.backend.generated[-1].turns[0].content.partition("Earlier conv")[0]


async def test_a_profile_opens_each_episode_and_then_stays_as_it_is(rig):
    await rig.tell("I keep bees. I probably have gout, I guess.")
    system = await opening(rig)
    assert ('- 14 Mar 2026: "I keep bees."' in system, "gout" in system) == (True, False)
    await rig.say("I play the tuba.")
    await rig.mind.dream()
    await rig.say("Anyway.")
    assert rig.backend.generated[-1].turns[0].content.startswith(system)
    assert "tuba" not in rig.backend.generated[-1].turns[0].content
    assert "tuba" in await opening(rig)


async def test_a_preference_directs_the_style_until_it_changes(rig):
    await rig.tell("Please keep your answers short.")
    assert "Keep every reply short" in await opening(rig)
    await rig.tell("Actually I prefer detailed answers.")
    system = await opening(rig)
    assert ("Answer fully" in system, "short" in system) == (True, False)


async def test_answers_settle_a_fact_and_give_a_brier_score(rig):
    await rig.tell("I keep bees. I play the tuba.")
    beliefs, bees, tuba = rig.mind.beliefs, await rig.fact("bees"), await rig.fact("tuba")
    await opening(rig)
    await beliefs.review(bees.id, agreed=True)
    await beliefs.review(bees.id, agreed=True)
    rejection = await beliefs.review(tuba.id, agreed=False)
    report, sure = await beliefs.report(), bees.belief.confidence
    assert (report.answers, report.brier) == (2, pytest.approx(((1 - sure) ** 2 + sure**2) / 2))
    await rig.say("Do I play the tuba?")
    assert "tuba" not in rig.backend.generated[-1].turns[0].content.partition("Earlier conv")[0]
    await rig.tell("I play the tuba.")
    assert await rig.facts() == {"I keep bees.": "current", "I play the tuba.": "rejected"}
    await beliefs.undo(rejection)
    assert set((await rig.facts()).values()) == {"current"}


async def test_the_users_own_edit_wins(rig):
    await rig.tell("I live in Leeds.")
    correction = await rig.mind.beliefs.correct((await rig.fact("Leeds")).id, "I live in York.")
    await rig.tell("I live in Oslo.")
    assert await rig.facts() == {
        "I live in Leeds.": "rejected",
        "I live in York.": "doubted",
        "I live in Oslo.": "current",
    }
    assert (await rig.mind.memory.search("Where do I live?", 1))[0].excerpt.text == "I live in York."
    assert "York" in await opening(rig)
    await rig.mind.beliefs.undo(correction)
    assert "I live in York." not in await rig.facts()


async def test_what_the_user_asks_to_keep_replaces_what_it_contradicts(rig):
    await rig.tell("I live in Leeds.")
    await rig.mind.memory.add("I live in Oslo")
    assert await rig.facts() == {"I live in Leeds.": "superseded", "I live in Oslo": "current"}


async def test_the_log_has_recalls_with_their_cause_and_cost_and_loses_what_is_forgotten(rig):
    await rig.tell("I keep bees.")
    await rig.say("Do I keep bees?")
    log = await rig.mind.beliefs.log(99)
    assert (log[0].action, log[0].subjects[0], log[0].cause) == ("recall", "I keep bees.", "Do I keep bees?")
    assert all(
        op.cost.tokens and op.cost.seconds for op in log if op.action in ("add", "dream") or op is log[0]
    )
    await rig.mind.memory.forget(
        [candidate.id for candidate in await rig.mind.memory.forget_candidates_for_text("bees")]
    )
    log = await rig.mind.beliefs.log(99)
    assert "bees" not in str(log)
    with pytest.raises(InputError, match="cannot be brought back"):
        await rig.mind.beliefs.undo(log[0].id)
