import pytest

from psyche.mind.client import MindClient
from psyche.types.errors import InputError
from psyche.types.events import StatusChanged


async def test_an_episode_is_resumed_for_a_day_after_its_last_message(rig):
    rig.pass_time(hours=20)
    await rig.say("Hello")
    rig.pass_time(hours=23)
    assert await rig.mind.open_episode() == rig.episode
    rig.pass_time(hours=2)
    assert await rig.mind.open_episode() != rig.episode


async def test_a_new_episode_is_the_one_resumed_even_while_empty(rig):
    await rig.say("Hello")
    old = rig.episode
    await rig.new_episode()
    assert await rig.mind.open_episode() == await rig.mind.open_episode(new=True) == rig.episode != old


async def test_clearing_empties_the_context_and_keeps_the_memories(rig):
    await rig.attend()
    await rig.say("My bicycle is green.")
    await rig.mind.clear_context(rig.episode)
    await rig.settle()
    await rig.say("What colour is my bicycle?")
    _, question = rig.backend.generated[-1].turns
    assert "My bicycle is green." in question.content
    assert (await rig.mind.memory.counts()).summaries == 0


async def test_watchers_see_a_turn_go_by(rig):
    await rig.settle()
    await rig.say("Hello")
    await rig.settle()
    statuses = [event.status for event in rig.seen(StatusChanged)]
    assert list(dict.fromkeys(s.activity for s in statuses))[-3:] == ["reading", "replying", "ready"]
    assert statuses[-1].tokens_per_second == 1
    assert 0 < statuses[-1].context_used < statuses[-1].context_size


async def test_an_episode_that_another_window_has_open_cannot_be_resumed(rig):
    await rig.say("Hello")
    other = MindClient(rig.shared)
    with pytest.raises(InputError, match="another window"):
        await other.resume_episode(episode_id := rig.episode)
    await rig.new_episode()
    await other.resume_episode(episode_id)
    with pytest.raises(InputError, match="another window"):
        await rig.mind.resume_episode(episode_id)
