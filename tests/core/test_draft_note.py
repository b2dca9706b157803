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

    async def steady(drafted, best_first, forgotten="", **changes):
        note.steadied(draft, [excerpts[letter] for letter in drafted], is_draft=True)
        await rig.mind.memory.forget([excerpts[letter].memory.id for letter in forgotten])
        chosen = note.steadied(
            replace(draft, **changes), [excerpts[letter] for letter in best_first], is_draft=False
        )
        return "".join(excerpt.text for excerpt in chosen)

    return steady


@pytest.mark.parametrize(
    ("drafted", "best_first", "sent"),
    [
        ("abcde", "cbafg", "abcde"),
        ("abcde", "fcba", "abcf"),
        ("abcde", "b", "b"),
        ("abcde", "", ""),
        ("", "cba", "cba"),
    ],
    ids=["has the best", "lacks the best", "is mostly beside the point", "nothing is wanted", "no draft"],
)
async def test_a_note_changes_as_little_as_will_do_from_its_drafts(steady, drafted, best_first, sent):
    assert await steady(drafted, best_first) == sent


async def test_a_draft_that_is_anothers_or_old_or_holds_something_forgotten_is_ignored(steady, rig):
    assert await steady("abcd", "cba", episode_id="another") == "cba"
    assert await steady("abcd", "cba", created_at=rig.now + timedelta(minutes=5)) == "cba"
    assert await steady("abcd", "cba", forgotten="d") == "cba"
