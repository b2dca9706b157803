import shutil

import pytest

from psyche.types.errors import InputError
from psyche.types.knowledge import Trust
from psyche.types.messages import EVERYTHING, MemoryFilter
from tests.support.minds import Rig

BOILER = "# Pressure\nKeep it at 1.5 bar.\n# Service\nMorag comes each October."


async def test_an_edit_replaces_only_the_passages_that_changed(notes):
    await notes.follow({"Boiler.md": BOILER})
    pressure, service = await notes.passages()
    notes.write("Boiler.md", "New first line.\n" + BOILER.replace("October", "May"))
    _, kept, changed = await notes.passages()
    assert (kept.id, kept.place.line) == (pressure.id, 3)
    assert (changed.text, changed.id == service.id) == ("Morag comes each May.", False)


async def test_changes_made_while_closed_are_followed(home, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    for name in ("moved", "edited", "deleted"):
        (folder / f"{name}.md").write_text(f"This will be {name}.")
    async with Rig(home) as rig:
        await rig.follow(folder)
        before = {one.place.name: one.id for one in await rig.mind.memory.latest(MemoryFilter("document"))}
    (folder / "moved.md").rename(folder / "Zebra.md")
    (folder / "edited.md").write_text("It has been.")
    (folder / "deleted.md").unlink()
    async with Rig(home) as rig:
        await rig.mind.memory.wait_for_index()
        after = {one.place.name: one for one in await rig.mind.memory.latest(MemoryFilter("document"))}
        assert [hit.excerpt.memory.id for hit in await rig.mind.memory.search("zebra", 5)] == [
            before["moved.md"]
        ]
    assert {name: one.text for name, one in after.items()} == {
        "Zebra.md": "This will be moved.",
        "edited.md": "It has been.",
    }


async def test_a_file_saved_a_moment_ago_reaches_the_next_prompt(rig, notes):
    await notes.follow()
    notes.write("Wifi.md", "The router password is tangerine.")
    await rig.say("what is the router password?")
    assert "tangerine" in rig.backend.chat_prompts[-1].turns[-1].content


async def test_a_folder_that_is_not_there_keeps_its_text_and_says_so(notes):
    await notes.follow({"Boiler.md": BOILER})
    shutil.rmtree(notes.folder)
    assert len(await notes.passages()) == 2
    assert "not there" in (await notes.unreadable())[str(notes.folder)]


async def test_a_single_file_is_followed_until_it_is_deleted(rig, notes):
    notes.write("other.md", "Not added.")
    await rig.follow(path := notes.write("Boiler.md", BOILER))
    assert await notes.names() == ["Boiler.md"]
    path.unlink()
    assert await notes.passages() == []


async def test_documents_are_listed_only_when_asked_for_and_are_never_edited(rig, notes):
    await notes.follow({"Boiler.md": BOILER})
    assert await rig.mind.memory.latest(EVERYTHING) == []
    with pytest.raises(InputError, match="Edit its file"):
        await rig.mind.memory.edit((await notes.passages())[0].id, "Other words.")
    assert (notes.folder / "Boiler.md").read_text() == BOILER


async def test_a_document_teaches_nothing_about_the_user(rig, notes):
    await notes.follow({"2026-03-13.md": "I am allergic to penicillin. I have the dentist on Monday at 3pm."})
    await rig.tell("Am I allergic to penicillin?")
    assert (await rig.facts(), await rig.mind.agenda.entries()) == ({}, [])


async def test_a_diary_is_learned_from_and_an_edit_takes_its_facts_back(rig, notes):
    rig.backend.trust = Trust.CHECKED
    await notes.follow({"Recipes/a.md": "I am a famous chef."})
    notes.write("Diary/2026-03-13.md", "I am allergic to penicillin. I have the dentist on Monday at 3pm.")
    await rig.follow(notes.folder / "Diary", diary=True)
    await rig.mind.dream()
    assert [text for text in await rig.facts() if "penicillin" in text or "chef" in text] == [
        "I am allergic to penicillin."
    ]
    assert [entry.when.starts_at.day for entry in await rig.mind.agenda.entries()] == [16]
    (source,) = await rig.mind.memory.these([(await rig.fact("penicillin")).receipts[0].message_id])
    assert (source.kind, source.place.name, source.created_at.day) == ("document", "2026-03-13.md", 13)
    assert await rig.mind.history.episodes("", 10) == []
    assert [folder.files for folder in await rig.mind.documents.folders()] == [1, 1]

    notes.write("Diary/2026-03-13.md", "Quiet day.")
    await rig.read_documents()
    assert (await rig.facts(), await rig.mind.agenda.entries()) == ({}, [])


async def test_a_note_moved_out_of_a_diary_is_no_longer_the_users_words(rig, notes):
    await notes.follow()
    entry = notes.write("Diary/a.md", "I am allergic to penicillin.")
    await rig.follow(entry.parent, diary=True)
    await rig.mind.dream()
    assert await rig.facts()
    entry.rename(notes.folder / "a.md")
    assert [(one.role, one.text) for one in await notes.passages()] == [
        (None, "I am allergic to penicillin.")
    ]
    assert await rig.facts() == {}
