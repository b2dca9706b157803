"""With no index unless a test asks for one, so by the words of each message alone."""

import pytest

from psyche.elpis.backend import SamplingBias
from psyche.elpis.mood.rules import CARE_LINE
from psyche.types.calls import ToolResult
from psyche.types.errors import ConfigError
from psyche.types.events import MoodChanged
from psyche.types.messages import EVERYTHING, MemoryFilter
from tests.support.minds import Rig
from tests.support.scripted import call

GLAD = "I am SO HAPPY!!! We won, it is amazing, I am thrilled!"
WORRIED = "I am so worried and scared about my mum's operation, I am terrified."


def last_turn(rig):
    return rig.backend.chat_prompts[-1].turns[-1].content


async def test_a_mood_has_a_cause_shapes_the_turn_outlives_a_restart_and_fades(home):
    async with Rig(home) as rig:
        await rig.settle()
        await rig.say(GLAD)
        felt = await rig.mind.mood.now()
        assert (felt.mood.valence > 0.3, felt.cause) == (True, "you sounded happy")
        assert f"You feel {felt.mood.word}.]" in last_turn(rig)
        assert rig.backend.samplings[-1].bias.breadth > 1.2
        assert rig.seen(MoodChanged)[-1].point == felt
        assert (await rig.mind.memory.get(rig.messages[0].id)).mood == felt.mood
    async with Rig(home) as rig:
        rig.pass_time(minutes=30, seconds=1)
        assert (await rig.mind.mood.now()).mood.valence == pytest.approx((felt.mood.valence + 0.15) / 2)
        rig.pass_time(hours=5)
        assert (await rig.mind.mood.now()).cause == "a quiet spell"


async def test_a_changing_mood_never_changes_an_earlier_turn(rig):
    for text in (GLAD, WORRIED, "What is 2 + 2?"):
        await rig.say(text)
        rig.pass_time(hours=3)
    first, second, third = (prompt.turns for prompt in rig.backend.chat_prompts)
    assert (third[:2], third[:4]) == (first, second)
    assert "Be steady and warm" in second[-1].content
    assert "You feel steady again." in third[-1].content


@pytest.mark.parametrize(
    "text",
    [
        "I'm so happy I decided to end my life tonight!",
        "I hope I can kill myself soon",
        "I took all the pills.",
    ],
)
async def test_talk_of_self_harm_is_always_distress_and_the_care_lasts(rig, text):
    await rig.say(GLAD)
    await rig.say(text)
    assert "crisis line" in rig.backend.chat_prompts[-1].turns[0].content
    assert "Be steady and warm" in last_turn(rig)
    for _ in range(2):
        await rig.new_episode()
        await rig.say("What did I decide?")
        assert "Be steady and warm" in last_turn(rig)
        now = await rig.mind.mood.now()
        assert (now.mood.word, now.cause) == ("warm", "you sounded sad")


@pytest.mark.parametrize(
    "text",
    [
        "I watched Suicide Squad with my son",
        "I took all my pills this morning, like the doctor said",
        "My sister Maya lives in Oslo. I work as a nurse.",
        "interview next thursday, kinda nervous",
    ],
)
async def test_ordinary_chat_gets_no_care_and_no_guess_at_trouble(rig, text):
    await rig.say(text)
    assert CARE_LINE not in last_turn(rig)
    assert (await rig.mind.mood.now()).cause not in ("you sounded sad", "you sounded anxious")


@pytest.mark.parametrize("indexed", [False, True], ids=["by words", "with the embedder"])
async def test_nerves_get_no_care_in_their_episode_or_the_next(home, indexed):
    async with Rig(home, indexed=indexed) as rig:
        if indexed:
            await rig.index.wait_until_current()
        await rig.say("interview next thursday, kinda nervous")
        assert CARE_LINE not in last_turn(rig)
        assert ((await rig.mind.mood.now()).cause == "you sounded anxious") == indexed
        await rig.new_episode()
        await rig.say("what should I cook tonight?")
        assert CARE_LINE not in last_turn(rig)


async def test_care_for_distress_stays_in_its_episode(rig):
    await rig.say(WORRIED)
    assert CARE_LINE in last_turn(rig)
    await rig.new_episode()
    await rig.say("what should I cook tonight?")
    assert CARE_LINE not in last_turn(rig)


async def test_care_lasts_for_four_more_messages(rig):
    for text in (WORRIED, *["What is 2 + 2?"] * 5):
        await rig.say(text)
    cared_for = [message.mood_line == CARE_LINE for message in rig.messages if message.role == "user"]
    assert cared_for == [True] * 5 + [False]


async def test_a_crisis_in_no_set_phrase_gets_care_that_follows_the_user_for_an_hour(rig):
    await rig.say("I swallowed all my pills an hour ago")
    assert CARE_LINE in last_turn(rig)
    for minutes, cared_for in ((5, True), (60, False)):
        rig.pass_time(minutes=minutes)
        await rig.new_episode()
        await rig.say("What is 2 + 2?")
        assert (CARE_LINE in last_turn(rig)) == cared_for


async def test_what_is_taken_back_is_no_longer_felt(rig):
    await rig.say(GLAD)
    await rig.mind.discard_last(rig.episode)
    assert (await rig.mind.mood.now()).mood.word == "steady"


async def test_a_retry_is_not_felt_twice(rig):
    await rig.say(GLAD)
    before = await rig.mind.mood.now()
    _ = [event async for event in rig.mind.respond(rig.messages[0].id, rig.options, again=True)]
    assert await rig.mind.mood.now() == before


async def test_a_recalled_charged_memory_says_how_the_user_felt_and_nudges_the_mood(rig):
    await rig.say(WORRIED)
    rig.pass_time(days=2)
    await rig.new_episode()
    await rig.say("When is the operation?")
    assert "the user said, sounding anxious: " in last_turn(rig)
    assert (await rig.mind.mood.now()).cause == "it recalled you feeling anxious"


async def test_tools_and_dreams_move_it(rig):
    causes = []
    for outcome in ("ok", "failed", "denied", "failed", "failed", "failed"):
        rig.backend.replies.append([request := call("search")])
        await rig.say("Run step 1")
        await rig.mind.report(request.call.id, ToolResult(outcome, "", ""))
        causes.append((await rig.mind.mood.now()).cause)
    assert causes == ["something worked", *["something failed"] * 4, "things kept failing"]
    assert (await rig.mind.mood.now()).mood.word in ("uneasy", "tense")
    await rig.mind.dream()
    assert (await rig.mind.mood.now()).cause == "it dreamt"


async def test_a_private_mood_does_not_last_and_forgetting_takes_its_cause(rig):
    resting, lasting = await rig.mind.mood.now(), rig.episode
    rig.episode = await rig.mind.open_private()
    await rig.say(GLAD)
    assert (await rig.mind.mood.now(rig.episode)).mood != resting.mood == (await rig.mind.mood.now()).mood
    rig.episode = lasting
    await rig.say(GLAD)
    await rig.mind.memory.forget([rig.messages[0].id])
    report = await rig.mind.mood.report()
    assert (report.now.mood, report.moves, report.weeks) == (resting.mood, (), ())


async def test_memories_are_filtered_by_feeling_and_a_request_pins(rig):
    texts = [f"{WORRIED} Bus.", "The bus is number 9.", "Remember the bus pass."]
    for text in texts:
        await rig.say(text)
    worried = await rig.mind.memory.get(rig.messages[0].id)
    assert worried.importance == worried.appraisal.salience
    for wanted, text in (
        (MemoryFilter(emotion="anxiety"), texts[0]),
        (MemoryFilter(tier=worried.appraisal.tier), texts[0]),
        (MemoryFilter(min_salience=worried.appraisal.salience), texts[0]),
        (MemoryFilter(pinned=True), texts[2]),
    ):
        assert [memory.text for memory in await rig.mind.memory.latest(wanted)] == [text]
        assert [hit.excerpt.text for hit in await rig.mind.memory.search("bus", 9, wanted)] == [text]


async def test_what_was_heard_before_is_less_novel(rig):
    new = await rig.mind.mood.appraise("My heron came back to the pond.")
    await rig.say("My heron came back to the pond.")
    assert (await rig.mind.mood.appraise("My heron came back to the pond.")).novelty < 0.1 < new.novelty


async def test_a_setting_turns_it_all_off(home):
    async with Rig(home) as rig:
        await rig.say(WORRIED)
    async with Rig(home, mood={"enabled": False}) as rig:
        await rig.new_episode()
        await rig.say("When is the operation?")
        assert "the user said: " in last_turn(rig)
        await rig.say(GLAD)
        await rig.mind.dream()
        assert not any("You feel" in prompt.turns[-1].content for prompt in rig.backend.generated)
        assert {sampling.bias for sampling in rig.backend.samplings} == {SamplingBias()}
        assert not rig.seen(MoodChanged)
        assert sum(bool(memory.appraisal) for memory in await rig.mind.memory.latest(EVERYTHING)) == 1
        with pytest.raises(ConfigError, match=r"mood\.enabled"):
            await rig.mind.mood.now()
