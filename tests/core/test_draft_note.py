from dataclasses import replace
from datetime import timedelta

import pytest

from psyche.core.draft_note import DraftNote
from psyche.types.messages import Excerpt, Message


@pytest.fixture
async def steady(rig):
    """Takes the memories of a draft and then of the message, each named by a letter, and gives the note's."""
    excerpts = {}
    for letter in "abcdefgh":
        excerpts[letter] = Excerpt(await rig.mind.memory.add_for_agent(letter, 0.5, ()), 0, 1)
    note, draft = DraftNote(rig.store.memories), Message(rig.episode, 0, "user", "", rig.now, "test")

    async def room_for_six(candidates):
        return tuple(candidates[:6])

    async def steady(drafted, best_first, forgotten="", is_draft=False, **changes):
        note.was_read(replace(draft, recalled=tuple(excerpts[letter] for letter in drafted)))
        await rig.mind.memory.forget([excerpts[letter].memory.id for letter in forgotten])
        wanted = tuple(excerpts[letter] for letter in best_first)
        chosen = await note.steadied(replace(draft, **changes), wanted, room_for_six, is_draft=is_draft)
        return "".join(excerpt.text for excerpt in chosen)

    return steady


@pytest.mark.parametrize(
    ("drafted", "best_first", "sent"),
    [
        pytest.param("abcde", "cbafg", "abcde", id="has the best"),
        pytest.param("abcde", "fecag", "abcdef", id="lacks the best"),
        pytest.param("abcde", "fcba", "abcf", id="lacks the best, and ends with what is not wanted"),
        pytest.param("abcdef", "gfeda", "adefg", id="lacks the best, and is full"),
        pytest.param("abcde", "e", "e", id="is mostly beside the point"),
        pytest.param("abcde", "", "", id="nothing is wanted"),
        pytest.param("", "dcba", "dcba", id="no draft"),
    ],
)
async def test_a_note_changes_as_little_as_will_do_from_its_drafts(steady, drafted, best_first, sent):
    assert await steady(drafted, best_first) == sent


async def test_a_draft_that_changes_gains_all_that_is_wanted(steady):
    assert await steady("ab", "cbade", is_draft=True) == "abcde"


async def test_a_draft_that_is_anothers_or_old_or_holds_something_forgotten_is_ignored(steady, rig):
    assert await steady("abcd", "cba", episode_id="another") == "cba"
    assert await steady("abcd", "cba", created_at=rig.now + timedelta(minutes=5)) == "cba"
    assert await steady("abcd", "cba", forgotten="d") == "cba"
