import pytest

from psyche.types.errors import InputError
from tests.support.learning import contradict
from tests.support.minds import Rig
from tests.support.scripted_learning import fact


async def opening(rig):
    await rig.new_episode()
    await rig.say("Hello")
    return rig.backend.generated[-1].turns[0].content.partition("Earlier conv")[0]


async def test_a_profile_opens_each_episode_and_then_stays_as_it_is(rig):
    await rig.tell("I keep bees.")
    system = await opening(rig)
    assert '- 14 Mar 2026: "I keep bees."' in system
    await rig.say("I play the tuba.")
    await rig.mind.dream()
    await rig.say("Anyway.")
    assert rig.backend.generated[-1].turns[0].content.startswith(system)
    assert "tuba" not in rig.backend.generated[-1].turns[0].content
    assert "tuba" in await opening(rig)


async def test_a_preference_directs_the_style_until_it_changes(rig):
    wishes = ["I want short answers.", "I want detailed answers."]
    rig.backend.readings.extend([fact(wish, subject="wishes")] for wish in wishes)
    contradict(rig, *wishes)
    await rig.tell(wishes[0])
    assert f'{wishes[0]}"\nReply in the manner that they have asked for.' in await opening(rig)
    await rig.mind.discard_last(rig.episode)
    await rig.tell(wishes[1])
    system = await opening(rig)
    assert ("detailed" in system, "short" in system) == (True, False)


async def test_the_profile_has_each_essential_subject_first_however_much_is_said_of_others(home):
    essentials = {
        subject: f"My {subject} matters." for subject in ("wishes", "work", "home", "health", "name")
    }
    later = [(subject, f"I know {subject}{n}x.") for n in range(9) for subject in ("people", "interests")]
    async with Rig(home, memory={"profile_tokens": 100}) as rig:
        for subject, text in (*essentials.items(), *later):
            rig.backend.readings.append([fact(text, subject=subject)])
            await rig.tell(text)
        subjects = [known.subject for known in await rig.mind.beliefs.profile()]
        assert list(dict.fromkeys(subjects)) == ["name", "health", "home", "work", "people", "wishes"]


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
    await rig.mind.dream()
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
