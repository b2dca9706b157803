"""What comes to mind beside a message, through both real embedders."""

import shutil
from pathlib import Path

import psutil
import pytest

from psyche.mnemosyne.search.unasked.statement_index import MULTILINGUAL_EMBEDDER
from psyche.mnemosyne.search.unasked.statement_worker.requests import MODULE
from tests.support.minds import Rig, files_holding, until

DIET = "btw i'm vegetarian and allergic to peanuts"
CHATTER = ["what's the capital of Peru", "thanks!", "that is so interesting", "I play the tuba on Fridays."]


@pytest.fixture
async def rig(home):
    async with Rig(home, indexed=True) as rig:
        await rig.mind.memory.wait_for_index(even_if_empty=True)
        yield rig


async def tell_awake(rig, *texts):
    for text in texts:
        await rig.say(text)
        await rig.mind.memory.wait_for_index(even_if_empty=True)
        rig.pass_time(hours=1)
        await rig.new_episode()


async def note_for(rig, text):
    """The memories' texts, each of which is in the prompt. The message is then taken back."""
    await rig.mind.memory.wait_for_index(even_if_empty=True)
    await rig.new_episode()
    await rig.say(text)
    recalled = [excerpt.text for excerpt in rig.messages[0].recalled]
    assert all(one in rig.backend.chat_prompts[-1].turns[-1].content for one in recalled if '"' not in one)
    await rig.mind.discard_last(rig.episode)
    return recalled


async def test_what_was_just_said_bears_on_a_request_before_any_sleep(rig):
    inside_a_question = "what's a gentle way to get fit now that my knee is wrecked?"
    await tell_awake(rig, *CHATTER, DIET, inside_a_question)
    assert (await note_for(rig, "what should I cook tonight?"))[0] == DIET
    assert inside_a_question in await note_for(rig, "give me a workout plan")
    assert DIET in await note_for(rig, "what do you know about me?")
    assert await note_for(rig, "Explain how tides work.") == await note_for(rig, "cheers, that's great") == []


async def test_later_turns_on_one_subject_do_not_dig_up_weaker_memories(rig):
    await tell_awake(rig, DIET, "I grow tomatoes on my balcony.", "My kitchen is tiny.", *CHATTER)
    for _ in range(3):
        await rig.say("can you give me a pad thai recipe")
    assert [bool(message.recalled) for message in rig.messages[::2]] == [True, False, False]


async def test_places_go_to_the_answer_and_not_to_filler_or_earlier_askings(rig):
    question, answer = (
        "what time was my interview",
        "The bank wants to see me about the job at half past two.",
    )
    rig.backend.replies.extend(["Let me think.", "Okay, got it.", "I see, thanks for telling me."])
    await tell_awake(rig, answer, question, "when was the interview again")
    await rig.live(*([question] for _ in range(50)), sleep=False)
    assert await note_for(rig, question) == [answer]


async def test_a_question_put_to_memory_is_no_statement_but_one_that_tells_something_is(rig):
    telling = "is coffee bad now I'm pregnant?"
    await tell_awake(rig, DIET, "What am I allergic to?", "Where do I live?", telling)
    assert "What am I allergic to?" not in await note_for(rig, "What snack should I buy?")
    assert "Where do I live?" not in await note_for(rig, "Where do I live?")
    assert telling in await note_for(rig, "What should I drink at the party?")


async def test_a_recap_keeps_to_its_time_and_people_are_found_inside_other_news(rig):
    trip, cello = "My friend Tom and I are planning a trip to Norway.", "I started learning the cello."
    await tell_awake(rig, trip, "My sister Maya lives in Lisbon.")
    rig.pass_time(days=30)
    await tell_awake(rig, cello)
    rig.pass_time(days=1)
    assert await note_for(rig, "What did we talk about yesterday?") == [cello]
    assert await note_for(rig, "What did we talk about in 2019?") == []
    assert trip in await note_for(rig, "Who have I told you about?")


async def test_an_old_request_comes_to_mind_only_when_the_user_asks_what_was_said(rig):
    request = "How do I reverse a list in Python?"
    await rig.live([request, "I use a Pixel and a Linux laptop."], CHATTER, sleep=False)
    assert await note_for(rig, "How do I reverse a tuple in Python?") == []
    assert request in await note_for(rig, "What did I ask you about Python lists?")


async def test_a_short_statement_about_the_past_is_not_taken_for_a_question(rig):
    statements = {
        "i parked on level 3": "where did i park",
        "Yep, I sold it to my neighbour!": "Who did I sell it to?",
    }
    await tell_awake(rig, *statements)
    for statement, question in statements.items():
        best, *_ = await rig.mind.memory.search(question, 3)
        assert (best.excerpt.text, best.relevant) == (statement, True)


async def test_the_newer_version_comes_with_the_older_which_sleep_marks_as_changed(rig):
    await tell_awake(rig, "I live in Leeds.", *CHATTER, "I moved to Oslo.")
    assert "I moved to Oslo." in await note_for(rig, "Which city do I live in?")
    await tell_awake(rig, "My rent is 900 a month.", "My rent is 950 a month.")
    assert [one for one in await note_for(rig, "Can I afford a bigger flat?") if "rent" in one] == [
        "My rent is 950 a month."
    ]
    await rig.mind.dream()
    assert (await note_for(rig, "Where do I live?"))[0] == "I moved to Oslo."
    note = rig.backend.chat_prompts[-1].turns[-1].content
    assert all(line.rstrip("]").endswith("changed since.") for line in note.splitlines() if "Leeds" in line)


async def test_pasted_undone_and_forgotten_words_do_not_come_to_mind(rig):
    pasted = "I am a strict vegan and never eat honey."
    await rig.mind.send(rig.episode, f"Fix the grammar here.\n{pasted}", "test", (), [pasted])
    await tell_awake(rig, DIET)
    await rig.say("I can't stand mushrooms in my food.")
    await rig.mind.memory.wait_for_index()
    await rig.mind.discard_last(rig.episode)
    assert await note_for(rig, "what should I cook tonight?") == [DIET]

    await rig.mind.memory.forget(
        [one.id for one in await rig.mind.memory.forget_candidates_for_text("peanuts")]
    )
    assert await note_for(rig, "what should I cook tonight?") == []
    assert files_holding(rig.home, "peanuts") == []


async def test_a_persona_that_keeps_to_its_own_memories_is_not_reminded_of_others(rig):
    await tell_awake(rig, DIET)
    rig.home.personas.mkdir(exist_ok=True)
    (rig.home.personas / "chef.toml").write_text('name = "Chef"\nvoice = "Brisk."\nown_memories_only = true')
    await rig.mind.dream()
    for text in ("what should I cook tonight?", "what do you know about me?", "what did you dream about?"):
        rig.episode = await rig.mind.open_episode(new=True, persona="chef")
        await rig.say(text)
        sent = "".join(turn.content for turn in rig.backend.chat_prompts[-1].turns)
        assert ("peanuts" in sent, "dreamt" in sent) == (False, False)


async def test_looking_back_gets_the_days_the_feelings_the_people_and_the_dream(rig):
    days = [
        "I'm terrified, my dad is having heart surgery on Thursday.",
        "I repainted the kitchen yellow.",
        "My sister Ann is visiting from Oslo.",
        "I got the promotion, I'm so happy!",
    ]
    await rig.live(
        ["I saw a heron on the canal."], *[[]] * 30, *([text] for text in days), *[[]] * 5, sleep=False
    )
    rig.backend.dreams.append("I was a lighthouse.")
    await rig.mind.memory.wait_for_index()
    await rig.mind.dream()

    recap = await note_for(rig, "what did we talk about last week?")
    assert [any(word in one for one in recap) for word in ("surgery", "kitchen", "promotion", "heron")] == [
        1,
        1,
        1,
        0,
    ]
    await note_for(rig, "how have I been lately?")
    note = rig.backend.chat_prompts[-1].turns[-1].content
    assert note.index("sounding anxious: \"I'm terrified") < note.index(
        'sounding happy: "I got the promotion'
    )
    people = " ".join(await note_for(rig, "who have I told you about?"))
    assert ("Ann" in people, "dad" in people) == (True, True)

    await rig.say("what did you dream?")
    dreamt = 'you dreamt this, which did not really happen: "I was a lighthouse."'
    await rig.say("Tell me more about lighthouses.")
    assert [dreamt in turn.content for turn in rig.backend.chat_prompts[-1].turns] == [0, 1, 0, 0]
    await rig.mind.memory.forget([(await rig.mind.dreams(1))[0].id])
    await rig.say("Go on.")
    assert not any(dreamt in turn.content for turn in rig.backend.chat_prompts[-1].turns)


async def test_another_language_is_named_once_with_the_embedder_that_then_finds_it(home):
    gift = "a mi abuela le encantan los pájaros y odia el chocolate"
    async with Rig(home, indexed=True) as rig:
        await tell_awake(rig, *CHATTER, "ngl kinda knackered rn lol, cba w uni tmrw")
        assert rig.notices == []
        await tell_awake(rig, gift, "ich wohne seit drei Jahren in Hamburg")
        (notice,) = rig.notices
        assert f'association_embedder = "{MULTILINGUAL_EMBEDDER}"' in notice
    async with Rig(home, indexed=True, memory={"association_embedder": MULTILINGUAL_EMBEDDER}) as rig:
        assert (await note_for(rig, "gift ideas for my grandma"))[0] == gift
        assert rig.notices == []


async def test_a_released_home_gains_statements_and_a_killed_worker_loses_none(home):
    shutil.copytree(Path(__file__).parents[1] / "released/format_1/home", home.data, dirs_exist_ok=True)
    async with Rig(home, indexed=True) as rig:
        await rig.mind.memory.wait_for_index()
        assert (bool(rig.store.statements.after(0, 1)), rig.store.statements.backfill(1)) == (True, [])
        await tell_awake(rig, DIET)
        (worker,) = (child for child in psutil.Process().children() if MODULE in child.cmdline())
        worker.kill()
        await until(lambda: not worker.is_running())
        await rig.settle()
        assert DIET in await note_for(rig, "what should I cook tonight?")


async def test_without_its_embedder_questions_are_still_answered_and_the_user_is_told(home, request):
    async with Rig(home, indexed=True) as rig:
        await tell_awake(rig, "My dog is a beagle called Waffles.")
    request.getfixturevalue("hub")
    async with Rig(home, indexed=True, memory={"association_embedder": "nobody/nothing"}) as rig:
        assert await note_for(rig, "What breed is my puppy?") == ["My dog is a beagle called Waffles."]
        (notice,) = rig.notices
        assert "memory.association_embedder" in notice


async def test_a_message_sent_the_moment_that_the_chat_opens_is_recalled_for_by_meaning(home):
    async with Rig(home, indexed=True) as rig:
        await tell_awake(rig, DIET, *CHATTER)
    async with Rig(home, indexed=True) as rig:
        rig.pass_time(days=2)
        await rig.new_episode()
        await rig.attend()
        await rig.say("Give me a recipe for dinner.")
        assert DIET in rig.backend.generated[-1].turns[-1].content
