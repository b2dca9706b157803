"""Recall by keyword alone, as it is until the index is ready."""

import pytest

from psyche.mnemosyne.facts.claim import Claim
from psyche.types.events import TextDelta, ThoughtDelta
from psyche.types.messages import MemoryFilter


async def texts(rig, query):
    return [hit.excerpt.memory.text for hit in await rig.mind.memory.search(query, 10) if hit.relevant]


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


async def test_a_reply_never_outranks_the_memory_that_it_recalled(rig):
    await rig.say("After years of wanting one, we took in a tabby and named it Biscuit.")
    await rig.new_episode()
    rig.backend.replies.append("Your tabby cat is Biscuit.")
    await rig.say("Who is Biscuit?")
    assert (await texts(rig, "tabby cat Biscuit"))[0].startswith("After years")


async def test_a_long_message_is_one_hit_that_points_at_the_right_part(rig):
    await rig.say(
        "The meeting ran on. " * 50 + "My passport is in the blue drawer. " + "The meeting ran on. " * 50
    )
    (hit,) = (hit for hit in await rig.mind.memory.search("passport meeting", 10) if hit.relevant)
    assert "blue drawer" in hit.excerpt.text
    assert len(hit.excerpt.text) <= 300


async def test_thoughts_and_dreams_are_never_recalled(rig):
    rig.backend.replies.append([ThoughtDelta("zeppelin"), TextDelta("Fine.")])
    rig.backend.dreams.append("I dream of a zeppelin.")
    await rig.say("How are you today?")
    assert "zeppelin" in (await rig.mind.dream()).text
    assert rig.messages[-1].thought == "zeppelin"
    assert await rig.mind.memory.search("zeppelin", 10) == []


@pytest.mark.parametrize(
    ("said", "query"),
    [
        ("Please don't send e-mail at night.", "e-mail"),
        ("我妹妹去年搬到北京工作了。", "北京"),
        ("我的猫叫小白。", "我的猫叫什么名字？"),
        ("אחותי גרה בירושלים כבר שנה", "ירושלים"),
        ("נסעתי לִירוּשָׁלַיִם", "מה עם ירושלים?"),
        ("We met in São Paulo at Zoë's café.", "sao paulo CAFE"),
    ],
)
async def test_words_are_found_in_any_script(rig, said, query):
    for text in (said, "今天下雨。", "היום יורד גשם"):
        await rig.say(text)
    assert await texts(rig, query) == [said]


@pytest.mark.parametrize("words", ["Good morning!", "Sounds great, thanks", "Wowww", "תודה רבה", "谢谢"])
async def test_small_talk_is_found_but_never_recalled(rig, words):
    await rig.say(words)
    hit = (await rig.mind.memory.search(words, 1))[0]
    assert (hit.excerpt.text, hit.relevant) == (words, False)


async def test_a_named_time_picks_between_like_memories(rig):
    for dish in ("risotto", "goulash", "laksa"):  # On a Saturday in March, April and May.
        await rig.new_episode()
        await rig.say(f"I cooked {dish}.")
        rig.pass_time(days=28)
    assert (await texts(rig, "What did I cook in April?"))[0] == "I cooked goulash."
    assert await texts(rig, "What did I tell you in March?") == ["I cooked risotto.", "Noted."]


async def test_a_message_that_points_back_is_read_with_the_one_before(rig):
    await rig.say("Ingrid works at the observatory.")
    await rig.new_episode()
    await rig.say("Tom works at the docks.")
    recall = rig.mind.memory.recall
    for name in ("Ingrid", "Tom"):
        (hit,) = await recall.search("And works where?", 1, previous=f"I saw {name}.")
        assert hit.excerpt.text.startswith(name)


async def test_a_pin_breaks_a_tie_but_never_buries_an_old_exact_match(rig):
    add = rig.mind.memory.add
    await add("The spare key is under the red pot.")
    rig.pass_time(days=2000)
    await add("The spare tyre is under the red car.", pinned=True)
    await add("The spare wire is under the red van.")
    assert "key" in (await texts(rig, "Where is the spare key?"))[0]
    assert "tyre" in (await texts(rig, "spare"))[0]


async def test_a_filter_finds_what_many_better_matches_would_hide(rig):
    with rig.store.transaction():
        for number in range(600):
            rig.store.facts.add(Claim.written(f"Tea {number}", rig.now))
    pinned = await rig.mind.memory.add("On long winter evenings I sometimes drink tea.", pinned=True)
    hits = await rig.mind.memory.search("tea", 5, MemoryFilter(pinned=True))
    assert [hit.excerpt.memory.id for hit in hits] == [pinned.id]


async def test_near_duplicates_take_one_place_in_a_note(rig):
    for text in ["I love green tea."] * 3 + ["Black tea keeps me awake."]:
        await rig.say(text)
    await rig.new_episode()
    await rig.say("Tea?")
    assert sorted(e.text for e in rig.messages[0].recalled) == [
        "Black tea keeps me awake.",
        "I love green tea.",
    ]


@pytest.mark.parametrize(
    ("query", "recalls"),
    [
        ("What happened yesterday?", True),
        ("Summarise what we discussed yesterday", True),
        ("What did we talk about last time?", True),
        ("What did I do today?", False),
        ("How are you today?", False),
    ],
)
async def test_asking_only_about_a_time_recalls_what_was_said_then(rig, query, recalls):
    await rig.say("I saw a heron.")
    rig.pass_time(days=5)
    await rig.new_episode()
    rig.backend.replies.append("Wow!")
    await rig.say("I painted the shed.")
    rig.pass_time(days=1)
    await rig.new_episode()
    await rig.say(query)
    assert [excerpt.text for excerpt in rig.messages[0].recalled] == ["I painted the shed."] * recalls
