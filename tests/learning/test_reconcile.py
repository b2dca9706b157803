"""How a new fact bears on the old ones."""

import pytest

from psyche.types.errors import InputError
from psyche.types.knowledge import Trust
from tests.support.learning import changes, contradict, recalled
from tests.support.scripted_learning import fact


@pytest.mark.parametrize("trust", [Trust.WEAK, Trust.CHECKED, Trust.FULL])
@pytest.mark.parametrize(
    ("first", "then"),
    [
        ("I'm 34 now.", "My rent is 900."),
        ("I'm 34 now.", "My shoe size is 9."),
        ("I live in Leeds.", "I live in constant pain."),
        ("I live in Leeds.", "I moved to decaf."),
        ("My name is Tom.", "I'm Deaf."),
        ("I'm vegan.", "My toothpaste is vegetarian."),
    ],
)
async def test_facts_that_only_look_alike_both_stand_whatever_the_checker_thinks(rig, trust, first, then):
    rig.backend.trust = trust
    rig.checker.clashes.add(frozenset((first, then)))
    await rig.tell(first, then)
    facts = await rig.facts()
    assert facts[then] == "current"
    assert facts[first] in (("current",) if trust == Trust.FULL else ("current", "doubted"))


@pytest.mark.parametrize(
    ("agreed", "foreign", "status"),
    [(True, False, "superseded"), (False, False, "doubted"), (True, True, "doubted")],
    ids=["both checks agree", "only the model", "in a language that the checker cannot read"],
)
async def test_a_replacement_needs_a_second_check(rig, agreed, foreign, status):
    old, new = "My manager is Ada.", "My new manager is Bo."
    contradict(rig, old, new)
    if not agreed:
        rig.checker.clashes.clear()
    if foreign:
        rig.checker.foreign.add(new)
    await rig.tell(old, new)
    assert await rig.facts() == {old: status, new: "current"}


async def test_a_doubt_does_not_take_a_fact_about_health_from_the_profile(rig):
    old, new = "I am allergic to nuts.", "I am allergic to cats."
    rig.backend.bearings[old, new] = "replaces"
    await rig.tell(old, new)
    assert {known.text: known.belief.status for known in await rig.mind.beliefs.profile()} == {
        old: "doubted",
        new: "current",
    }


async def test_an_anecdote_adds_a_receipt_and_can_be_undone(rig):
    await rig.tell(allergy := "I'm allergic to peanuts.")
    before = (await rig.fact("peanuts")).belief.confidence
    rig.backend.readings.append([fact("I have a peanut allergy.", "my peanut allergy")] * 2)
    rig.backend.bearings[allergy, "I have a peanut allergy."] = "same"
    await rig.tell("ordered the curry without nuts cos of my peanut allergy")
    (kept,) = (await rig.mind.beliefs.report()).facts
    assert (kept.text, len(kept.receipts)) == (allergy, 2)
    assert before < kept.belief.confidence < 0.96
    await rig.mind.beliefs.undo((await changes(rig))[-1].id)
    assert (await rig.fact("peanuts")).belief.confidence == before


@pytest.mark.parametrize(
    ("later", "bearing"), [("I keep 5 hives.", "same"), ("I paint the hives.", "refines")]
)
async def test_a_model_cannot_lose_a_fact_by_calling_it_the_same_or_a_refinement(rig, later, bearing):
    rig.backend.bearings["I keep hives.", later] = bearing
    await rig.tell("I keep hives.", later)
    assert await rig.facts() == {"I keep hives.": "current", later: "current"}


async def test_a_fuller_fact_updates_and_a_lesser_one_adds_nothing(rig):
    await rig.tell("I teach welding.", fuller := "I teach welding at a night school.", "I teach.")
    assert [op.action for op in await changes(rig)] == ["add", "update", "skip"]
    assert await rig.facts() == {"I teach welding.": "superseded", fuller: "current"}
    found = await recalled(rig, "What do I teach, welding?")
    assert {annotation for _, annotation in found} == {None}
    assert fuller in dict(found)


@pytest.mark.parametrize(
    ("first", "old", "then", "new"),
    [
        (
            "my brother lives in Bonn",
            "My brother lives in Bonn.",
            "actually he's in Hamburg now",
            "My brother lives in Hamburg.",
        ),
        ("Anna is my girlfriend", "My girlfriend is Anna.", "we broke up", "Anna and I broke up."),
        (
            "the interview is at 10",
            "My interview is at 10.",
            "wait, it's at 2 not 10",
            "My interview is at 2.",
        ),
    ],
)
async def test_a_correction_takes_and_its_message_is_marked_but_stays_findable(rig, first, old, then, new):
    rig.backend.readings.append([fact(old, first), fact(new, then)])
    contradict(rig, old, new)
    await rig.say(first)
    await rig.tell(then)
    assert await rig.facts() == {old: "superseded", new: "current"}
    found = {hit.excerpt.text: hit.excerpt.annotation for hit in await rig.mind.memory.search(first, 9)}
    assert found.get(first, found.get(old)) == "outdated"


async def test_oslo_is_current_and_leeds_is_history(rig):
    await rig.tell("I live in Leeds.")
    first = (await rig.fact("Leeds")).belief.confidence
    await rig.tell("I moved to Oslo.")
    leeds, oslo = await rig.fact("Leeds"), await rig.fact("Oslo")
    assert (leeds.belief.status, leeds.belief.successor) == ("superseded", oslo.id)
    newest, *others = await recalled(rig, "Where do I live?")
    assert newest == ("I moved to Oslo.", None)
    assert all(annotation == "outdated" for text, annotation in others if "Leeds" in text)
    (recent_day,) = (
        line for line in rig.backend.generated[-1].turns[0].content.splitlines() if "Leeds" in line
    )
    assert recent_day.endswith("Some of that has changed since.")
    assert ("I live in Leeds.", "outdated") in await recalled(rig, "Where did I live before?")
    assert "That has changed since." in rig.backend.generated[-1].turns[-1].content

    await rig.mind.beliefs.undo((await changes(rig))[-1].id)
    assert await rig.facts() == {"I live in Leeds.": "current"}
    assert (await rig.fact("Leeds")).belief.confidence == first
    with pytest.raises(InputError, match="already"):
        await rig.mind.beliefs.undo((await changes(rig))[-1].id)


async def test_an_older_statement_that_is_read_later_becomes_history(rig):
    await rig.tell("I moved to Oslo.")
    await rig.live(["I live in Leeds."])
    assert await rig.facts() == {"I moved to Oslo.": "current", "I live in Leeds.": "superseded"}


async def test_an_older_and_fuller_statement_that_is_read_later_is_not_lost(rig):
    fuller, lesser = "I have twins who are 2.", "I have twins."
    rig.backend.bearings[fuller, lesser] = "same"
    await rig.tell(lesser)
    await rig.live([fuller])
    assert (await rig.facts())[fuller] == "current"


async def test_a_fact_that_is_recalled_fifty_times_is_no_surer(rig):
    await rig.tell("I keep bees.")
    before = await rig.fact("bees")
    for _ in range(50):
        rig.backend.replies.append("You keep bees. I keep bees in mind.")
        assert ("I keep bees.", None) in await recalled(rig, "Do I keep bees?")
    await rig.tell()
    assert (await rig.mind.beliefs.report()).facts == (before,)
