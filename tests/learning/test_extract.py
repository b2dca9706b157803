import pytest

from psyche.types.errors import InputError
from psyche.types.events import Recalled
from psyche.types.messages import Attachment
from tests.support.scripted import call


async def changes(rig):
    quiet = ("recall", "read", "digest", "cluster", "dream")
    return [op for op in reversed(await rig.mind.beliefs.log(999)) if op.action not in quiet]


async def recalled(rig, question):
    await rig.new_episode()
    (event,) = [event for event in await rig.say(question) if isinstance(event, Recalled)]
    return [(excerpt.text, excerpt.annotation) for excerpt in event.excerpts]


@pytest.fixture
def able(rig):
    rig.backend.able = {"fact", "comparison"}
    return rig.backend.advice


async def test_each_kind_is_learned_with_the_users_exact_words(rig):
    await rig.tell(
        "well, i keep bees! I love jazz. I want to learn Welsh. I struggle with mornings. "
        "I passed my driving test. I believe in luck. I'm tired today. Do I keep hens?"
    )
    facts = (await rig.mind.beliefs.report()).facts
    assert sorted(f.belief.kind for f in facts) == [
        "achievement",
        "belief",
        "challenge",
        "fact",
        "goal",
        "preference",
    ]
    assert [receipt.quote for receipt in (await rig.fact("I keep bees.")).receipts] == ["well, i keep bees!"]


async def test_only_what_the_user_typed_is_evidence(rig):
    rig.backend.replies.extend([["I live in Atlantis.", call("search", pattern="x")]])
    rig.backend.dreams.append("I dream that I keep lions.")
    text = "I keep bees.\nI am a retired pilot from Bath."
    message_id = await rig.mind.send(
        rig.episode, text, "test", [Attachment("a", "I own a zoo.")], [text[13:]]
    )
    _ = [event async for event in rig.mind.respond(message_id, rig.options)]
    await rig.say("I play the tuba.")
    await rig.mind.discard_last(rig.episode)
    await rig.tell()
    await rig.tell()
    assert list(await rig.facts()) == ["I keep bees."]


@pytest.mark.parametrize(
    ("answer", "kept"),
    [
        ("fact: I keep bees in Leeds.", "I keep bees in Leeds."),
        ("fact: I keep wasps in Leeds.", "I really do keep bees in Leeds."),
        ("fact: I keep bees.", "I really do keep bees in Leeds."),
        ("fact: Do I keep bees in Leeds?", "I really do keep bees in Leeds."),
        ("[/INST] nonsense", "I really do keep bees in Leeds."),
    ],
)
async def test_a_rewording_stands_only_if_the_receipt_supports_it(rig, answer, kept):
    rig.backend.advice["fact"].append(answer)
    await rig.tell("I really do keep bees in Leeds.")
    assert list(await rig.facts()) == [kept]


@pytest.mark.parametrize("trusted", [True, False])
async def test_a_model_has_a_say_only_once_it_passes_its_exam(rig, trusted):
    rig.backend.able = {"fact"} if trusted else set()
    rig.backend.advice["fact"].append("challenge: Perfume gives me migraines.")
    await rig.tell("Perfume gives me migraines.")
    assert [fact.belief.kind for fact in (await rig.mind.beliefs.report()).facts] == ["challenge"] * trusted


async def test_a_repeat_is_skipped_and_counts_once(rig):
    await rig.tell("I keep bees.")
    before = (await rig.fact("bees")).belief.confidence
    await rig.tell("As you know, I keep bees. I keep bees!")
    fact = await rig.fact("bees")
    assert (len(await rig.facts()), len(fact.receipts)) == (1, 2)
    assert before < fact.belief.confidence < 0.96
    await rig.mind.beliefs.undo((await changes(rig))[-1].id)
    assert (await rig.fact("bees")).belief.confidence == before


async def test_a_fuller_fact_updates_and_a_lesser_one_adds_nothing(rig):
    await rig.tell("I teach welding.", "I teach welding at a night school.", "I teach.")
    assert [op.action for op in await changes(rig)] == ["add", "update", "skip"]
    assert await rig.facts() == {
        "I teach welding.": "superseded",
        "I teach welding at a night school.": "current",
    }
    assert all(annotation is None for _, annotation in await recalled(rig, "What do I teach, welding?"))


@pytest.mark.parametrize(
    ("merged", "action"), [("My boat is a blue ketch.", "merge"), ("My boat is a red ketch.", "add")]
)
async def test_a_merger_must_say_what_both_did_and_no_more(rig, able, merged, action):
    await rig.tell("My boat is a ketch.")
    able["comparison"].append("adds")
    able["merger"].append(merged)
    await rig.tell("My boat is blue.")
    assert (await changes(rig))[-1].action == action
    fact = await rig.fact("blue")
    assert (fact.text == merged, len(fact.receipts)) == ((True, 2) if action == "merge" else (False, 1))


@pytest.mark.parametrize(
    ("later", "verdict", "action"),
    [
        ("I eat steak on Sundays.", "conflicts", "doubt"),
        ("I eat steak on Sundays now.", "conflicts", "supersede"),
        ("I eat greens on Sundays.", "same", "skip"),
        ("I eat 5 plants on Sundays.", "same", "add"),
        ("I eat steak on Sundays.", "unrelated", "add"),
    ],
)
async def test_a_trusted_model_compares_what_the_rules_cannot(rig, able, later, verdict, action):
    await rig.tell("On Sundays I only eat plants.")
    able["comparison"].append(verdict)
    await rig.tell(later)
    assert (await changes(rig))[-1].action == action


async def test_oslo_is_current_and_leeds_is_history(rig):
    await rig.tell("I live in Leeds.")
    first = (await rig.fact("Leeds")).belief.confidence
    await rig.tell("I moved to Oslo.")
    leeds, oslo = await rig.fact("Leeds"), await rig.fact("Oslo")
    assert (leeds.belief.status, leeds.belief.successor, oslo.belief.status) == (
        "superseded",
        oslo.id,
        "current",
    )
    assert leeds.belief.confidence < oslo.belief.confidence < first
    assert await recalled(rig, "Where do I live?") == [("I moved to Oslo.", None)]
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


async def test_a_fact_that_is_recalled_fifty_times_is_no_surer(rig):
    await rig.tell("I keep bees.")
    before = await rig.fact("bees")
    for _ in range(50):
        rig.backend.replies.append("You keep bees. I keep bees in mind.")
        assert ("I keep bees.", None) in await recalled(rig, "Do I keep bees?")
    await rig.tell()
    assert (await rig.mind.beliefs.report()).facts == (before,)


async def test_in_a_group_chat_no_one_is_taken_for_the_user(rig, tmp_path):
    lines = (f'{{"role": "user", "name": "{name}", "content": "I keep {name}s."}}' for name in ("Bee", "Hen"))
    (tmp_path / "group.jsonl").write_text("\n".join(lines))
    await rig.import_file(tmp_path / "group.jsonl")
    await rig.tell()
    assert await rig.facts() == {}


@pytest.mark.parametrize(
    "texts",
    [
        ["I want to die."],
        ["My password is hunter2. I'm a terrible person. I'm not a good wife."],
        ["I'm 5 commits behind main. I want to return a list instead. I have three tests failing."],
        ["Here's what they sent me", "I live in Dubai now."],
        ["Can you fix the grammar in this?", "My husband David is a pilot."],
        ["Quiz me on Spanish.", "Yes.", "I am 12 years old."],
        ["I had a weird dream last night. I lived in Tokyo."],
        ["I'm moving to Spain, she says."],
        ["I quit my job.", "lol not really"],
    ],
)
async def test_despair_secrets_shop_talk_and_borrowed_words_are_not_learned(rig, texts):
    await rig.live(texts)
    report = await rig.mind.beliefs.report()
    assert ([fact.text for fact in report.facts], report.entities) == ([], ())


@pytest.mark.parametrize(
    ("first", "then", "status"),
    [
        ("I work as a nurse.", "I'm afraid that didn't work.", "current"),
        ("My name is Tom.", "My name is misspelled on the ticket.", "current"),
        ("I live in Leeds.", "I moved to TypeScript last year.", "current"),
        ("I'm a mother of two.", "My dad passed away.", "current"),
        ("My dad was a miner.", "My dad passed away.", "current"),
        ("My dad lives in Cork.", "My dad passed away.", "superseded"),
        ("I have a dog named Biscuit.", "Biscuit died yesterday.", "superseded"),
        ("I work at Acme.", "I got laid off on Monday.", "superseded"),
        ("I got laid off on Monday.", "I work at Acme.", "superseded"),
        ("My girlfriend Anna is a teacher.", "Anna and I broke up.", "superseded"),
        (
            "My best friend Lena lives in Berlin.",
            "Sorry, I meant Lena lives in Munich, not Berlin.",
            "superseded",
        ),
    ],
)
async def test_only_a_real_change_ends_a_fact(rig, first, then, status):
    await rig.tell(first, then)
    assert (await rig.facts())[first] == status
