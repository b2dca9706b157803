from datetime import UTC, datetime, timedelta

from psyche.dreams import seeds
from psyche.types.feelings import Appraisal, Mood
from psyche.types.messages import Memory

NOW = datetime(2026, 3, 14, tzinfo=UTC)


def memory(name, valence, self_relevance=0.3, days=0):
    appraisal = Appraisal(valence, 0.5, 0.5, 0.5, self_relevance, "neutral", "neutral", 1)
    return Memory(name, "message", name, NOW - timedelta(days), "user", None, (), appraisal=appraisal)


def first(memories, mood):
    return seeds.choose([], memories, mood, NOW)[0].id


def test_a_dream_dwells_on_what_is_like_the_mood():
    memories = [memory("glad", 0.6), memory("sad", -0.6)]
    assert (first(memories, Mood(0.5, 0)), first(memories, Mood(-0.5, 0))) == ("glad", "sad")


def test_the_faded_give_way_and_the_salient_never_fade():
    assert first([memory("old", 0.5, days=30), memory("new", 0)], None) == "new"
    assert first([memory("old", 0.5, self_relevance=1, days=3000), memory("new", 0)], None) == "old"


def test_the_later_seeds_are_far_from_the_first():
    memories = [
        memory(text, 0, days=days) for text, days in (("blue boat", 0), ("blue boats sail", 0), ("oak", 6))
    ]
    assert [seed.id for seed in seeds.choose(memories[:1], memories, None, NOW)][:2] == ["blue boat", "oak"]
