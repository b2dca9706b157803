"""What the model is shown, and how much say it has."""

import pytest

from psyche.learning import exam
from psyche.types.knowledge import Trust
from psyche.types.messages import Attachment
from tests.support.learning import requests
from tests.support.minds import Rig
from tests.support.scripted_learning import fact


@pytest.mark.parametrize(
    ("said", "learned"),
    [
        ("I have reduced kidney function.", "I have reduced kidney function."),
        ("How do I help my daughter with her dyslexia?", "My daughter has dyslexia."),
        ("Nurse, 12 years in A&E.", "I am a nurse."),
        ("Ich wohne in Berlin.", "Ich wohne in Berlin."),
        ("我住在成都", "我住在成都。"),
    ],
)
async def test_no_word_list_keeps_a_message_from_the_model(rig, said, learned):
    rig.backend.readings.append([fact(learned, said, kind="challenge", subject="health")])
    await rig.tell(said)
    (stored,) = (await rig.mind.beliefs.report()).facts
    assert (stored.text, stored.belief.kind, stored.subject) == (learned, "challenge", "health")
    assert [receipt.quote for receipt in stored.receipts] == [said]


@pytest.mark.parametrize("trust", [Trust.WEAK, Trust.CHECKED, Trust.FULL])
async def test_talk_of_an_interview_is_no_role_play_and_confidence_follows_trust(rig, trust):
    rig.backend.trust = trust
    await rig.live(["They want to interview me on Monday.", "I am allergic to penicillin."])
    confidence = (await rig.fact("penicillin")).belief.confidence
    assert round(confidence, 2) == {Trust.WEAK: 0.73, Trust.CHECKED: 0.82, Trust.FULL: 0.88}[trust]
    assert [known.text for known in await rig.mind.beliefs.profile()] == ["I am allergic to penicillin."]


@pytest.mark.parametrize("trust", [Trust.CHECKED, Trust.FULL])
async def test_a_short_answer_is_read_with_its_question(rig, trust):
    rig.backend.trust = trust
    rig.backend.replies.append("Lovely. Any children?")
    await rig.say("Hello")
    await rig.mind.dream()
    rig.backend.readings.append([fact("I have 2 children.", "Yes, two")])
    await rig.tell("Yes, two")
    assert list(await rig.facts()) == ["I have 2 children."]
    asked = [prompt.turns[-1].content for prompt in rig.backend.generated if prompt.lane == "background"]
    assert any("Any children?" in request and request.endswith('User: "Yes, two"') for request in asked)


async def test_messages_are_read_a_few_at_a_time_with_the_date_and_what_is_known(rig):
    await rig.tell("I keep bees.")
    for number in range(6):
        await rig.say(f"Hive {number} has few bees.")
    await rig.mind.dream()
    _, first, second = requests(rig)
    assert first.startswith('READ\nDate: 14 Mar 2026\nKnown: "I keep bees."\nRead:\nUser: "Hive 0')
    assert [request.partition("Read:")[2].count("User:") for request in (first, second)] == [4, 2]
    assert 'User: "Hive 3' in second.partition("Read:")[0]
    for prompt, sampling in zip(rig.backend.generated, rig.backend.samplings, strict=True):
        if prompt.turns[-1].content.startswith("READ"):
            assert (prompt.thinking, list(sampling.controls.schema["properties"])) == (
                False,
                ["facts", "events"],
            )


async def test_what_the_model_says_will_not_last_is_not_kept_unless_it_has_an_end(rig):
    spoon, cold = "I dropped my spoon.", "I have a cold."
    rig.backend.readings.append([fact(spoon, lasts=False), fact(cold, lasts=False, until="for a week")])
    await rig.tell(f"{spoon} {cold}")
    assert list(await rig.facts()) == [cold]


async def test_only_what_the_user_typed_is_shown_or_can_be_quoted(rig):
    foreign = ["I am a retired pilot.", "I own a zoo.", "I live in Atlantis.", "I fence.", "I sculpt."]
    rig.backend.replies.append(foreign[2])
    rig.backend.readings.append([fact(text) for text in ["I keep bees.", *foreign]])
    text = f"I keep bees.\n{foreign[0]}\n> {foreign[3]}\n```\n{foreign[4]}\n```"
    message_id = await rig.mind.send(rig.episode, text, "test", [Attachment("a", foreign[1])], foreign[:1])
    _ = [event async for event in rig.mind.respond(message_id, rig.options)]
    await rig.say("I play the tuba.")
    await rig.mind.discard_last(rig.episode)
    await rig.tell()
    assert list(await rig.facts()) == ["I keep bees."]
    assert requests(rig)[0].endswith('Read:\nUser: "I keep bees."')


async def test_in_a_group_chat_no_one_is_taken_for_the_user(rig, tmp_path):
    lines = (f'{{"role": "user", "name": "{name}", "content": "I keep {name}s."}}' for name in ("Bee", "Hen"))
    (tmp_path / "group.jsonl").write_text("\n".join(lines))
    await rig.import_file(tmp_path / "group.jsonl")
    await rig.tell()
    assert await rig.facts() == {}


@pytest.mark.parametrize(
    ("answer", "kept"),
    [
        ('Here:\n```json\n{"facts": [WHOLE]}\n```', "I keep bees."),
        ('{"facts": [WHOLE, {"quote": "I really", "fa', "I keep bees."),
        ('{"facts": [{"fact": 7}, WHOLE]}', "I keep bees."),
        ("[/INST] nonsense", "I really do keep bees."),
    ],
    ids=["in a fence", "cut short", "with a bad item", "no JSON"],
)
async def test_what_can_be_used_of_an_answer_is_and_otherwise_the_users_sentence_stands(rig, answer, kept):
    whole = '{"quote": "keep bees", "fact": "I keep bees.", "lasts": true, "kind": "fact", "subject": "work"}'
    rig.backend.readings.append([answer.replace("WHOLE", whole)])
    await rig.tell("I really do keep bees.")
    assert list(await rig.facts()) == [kept]


async def test_a_weak_model_is_not_asked(rig):
    rig.backend.trust = Trust.WEAK
    rig.backend.readings.append([fact("I keep wasps.", "I keep bees.")])
    await rig.tell("I keep bees. I am tired today. Do I keep hens?")
    assert (list(await rig.facts()), len(rig.backend.readings)) == (["I keep bees."], 1)


@pytest.mark.parametrize("trust", [Trust.WEAK, Trust.CHECKED])
@pytest.mark.parametrize(
    "texts",
    [
        ["Let's play a game.", "Yes.", "I am 12 years old."],
        ["I wish I lived in Tokyo."],
        ['She wrote "Hello. I am a pilot now. Bye."'],
        ["I quit my job.", "lol not really"],
        ["I own a yacht. Just kidding."],
    ],
)
async def test_rules_keep_a_lesser_model_from_what_was_not_meant(rig, trust, texts):
    rig.backend.trust = trust
    await rig.live(texts)
    assert await rig.facts() == {}


async def test_those_rules_never_overrule_a_trusted_model(rig):
    await rig.live(["Let's play a game.", "I get migraines if I drink wine."])
    assert list(await rig.facts()) == ["I get migraines if I drink wine."]


async def test_a_model_sits_its_exam_once_and_another_model_sits_its_own(home):
    exams = []
    for name in ("one", "one", "other"):
        async with Rig(home, model={"name": name}) as rig:
            await rig.tell("I keep bees.")
            exams.append(any("wasps" in prompt.turns[-1].content for prompt in rig.backend.generated))
            assert rig.store.exams.result(name, exam.version()) == Trust.FULL
    assert exams == [True, False, True]


async def test_while_the_checker_will_not_start_messages_wait_and_sleep_goes_on(rig):
    rig.checker.failed = True
    await rig.tell("I keep bees.")
    assert (await rig.facts(), rig.store.counts().unread, rig.store.counts().summaries) == ({}, 1, 1)
    rig.checker.failed = False
    await rig.tell()
    assert list(await rig.facts()) == ["I keep bees."]
