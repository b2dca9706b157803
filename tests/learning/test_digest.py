import json

from psyche.types.knowledge import Trust
from psyche.types.messages import MemoryFilter

WORK = ["My boss moved the deadline again. The deadline is Friday.", "My sister thinks I should resign."]
TOPICS = {"deadline": "work", "sister": "relationship", "volcano": "other"}
GOOD = json.dumps(
    {
        "summary": "The user's boss moved the deadline. Their sister Zoe lives in Peru.",
        "title": "The moved deadline",
        "topics": [{"name": name, "category": category} for name, category in TOPICS.items()],
    }
)


async def summaries(rig):
    return [memory.text for memory in await rig.mind.memory.latest(MemoryFilter("summary"))]


async def test_a_trusted_model_digests_and_what_it_invents_is_dropped(rig):
    rig.backend.digests.append(GOOD)
    await rig.live(WORK)
    (episode,) = await rig.mind.history.episodes("", 9)
    assert (episode.title, await summaries(rig)) == (
        "The moved deadline",
        ["The user's boss moved the deadline."],
    )
    assert [(t.name, t.category, t.mentions, t.context) for t in rig.store.topics.of(episode.id)] == [
        ("deadline", "work", 2, "My boss moved the deadline again."),
        ("sister", "relationship", 1, WORK[1]),
    ]


async def test_a_weak_model_is_not_asked_and_there_are_at_most_seven_topics(rig):
    rig.backend.trust = Trust.WEAK
    rig.backend.digests.append(GOOD)
    await rig.live([*WORK, "My rent, my knee, my novel, my laptop and my garden can wait."])
    (episode,) = await rig.mind.history.episodes("", 9)
    assert await summaries(rig) == [f"The user said “{WORK[0]}” and “{WORK[1]}”"]
    assert len(rig.store.topics.of(episode.id)) == 7


async def test_small_talk_has_no_digest_and_a_digest_never_replaces_messages(rig):
    await rig.say("Hello!")
    await rig.mind.dream()
    assert await summaries(rig) == []
    for text in WORK:
        await rig.say(text)
        await rig.mind.dream()
    await rig.attend()
    await rig.settle()
    await rig.say("Thanks.")
    assert len(await summaries(rig)) == 2
    assert WORK[0] in str(rig.backend.chat_prompts[-1])
    assert {"deadline", "sister"} <= {topic.name for topic in rig.store.topics.of(rig.episode)}


async def test_a_theme_cites_its_episodes_filters_memories_and_deletes_nothing(rig):
    await rig.live(WORK, ["I baked bread."], ["Another deadline looms."], sleep=False)
    before = await rig.mind.memory.latest(MemoryFilter("message"))
    await rig.mind.dream()
    theme = (await rig.mind.beliefs.themes())[0]
    assert (theme.name, len(dict(theme.topics))) == ("deadline", 2)
    assert await rig.mind.memory.latest(MemoryFilter("message")) == before
    for topic, count in (("Deadline", 2), ("relationship", 1), ("nothing", 0)):
        assert len(await rig.mind.memory.latest(MemoryFilter("message", topic=topic))) == count


async def test_topics_with_different_names_join_when_their_memories_are_alike(rig):
    await rig.live(
        ["The night rota at the depot wears me down."], ["The night shifts at the depot wear me down."]
    )
    (theme,) = await rig.mind.beliefs.themes()
    assert {topic.name for _, topic in theme.topics} == {"rota", "shifts"}


async def test_once_a_week_the_review_goes_in_the_journal_and_is_never_recalled(rig):
    async def reflections():
        return [dream for dream in await rig.mind.dreams(99) if dream.reflection]

    await rig.say("Hello")
    for _ in range(9):
        rig.pass_time(days=1)
        await rig.tell("I am so anxious and terrified about my zither exam!")
    (reflection,) = await reflections()
    assert "You sounded **anxious** in 6 messages" in reflection.text
    assert await rig.mind.memory.search("sounded", 5) == []
    await rig.mind.memory.forget([reflection.sources[0].id])
    assert await reflections() == []


async def test_forgetting_an_early_message_does_not_digest_the_later_ones_twice(rig):
    await rig.say("My knee hurts.")
    for text in WORK:
        await rig.say(text)
        await rig.mind.dream()
    later, _ = await rig.mind.memory.latest(MemoryFilter("summary"))
    await rig.mind.memory.forget([rig.messages[0].id])
    await rig.mind.dream()
    kept, rewritten = await rig.mind.memory.latest(MemoryFilter("summary"))
    assert (kept.id, [receipt.quote for receipt in rewritten.receipts]) == (later.id, WORK[:1])
    assert {"deadline", "sister"} <= {topic.name for topic in rig.store.topics.of(rig.episode)}
