import asyncio

import pytest

from psyche.home import Home
from psyche.mnemosyne.backups import archive
from psyche.mnemosyne.backups.folders import BackupFolders
from psyche.mnemosyne.recovery import restore
from psyche.types.calls import ToolResult
from psyche.types.errors import InputError
from psyche.types.events import ToolRequested
from psyche.types.messages import MemoryFilter, MemoryRequest
from tests.support.minds import Rig, files_holding
from tests.support.scripted import call

SAFE = "The safe opens with quillon seven. It is behind the stairs."


def back_up(rig):
    archive.write(archive.contents_of(rig.home), path := BackupFolders(rig.home).name_before_restore(rig.now))
    return path


@pytest.mark.parametrize("diary", [False, True])
async def test_removing_a_folder_erases_its_text_from_every_file(rig, notes, diary):
    await notes.follow({"Zanzibar.md": f"I keep a quillon. {SAFE}"}, diary=diary)
    rig.backend.replies.append([call("recall_memories", query="safe")])
    (asked,) = [
        event.call for event in await rig.say("how does the safe open?") if isinstance(event, ToolRequested)
    ]
    found = await rig.mind.recall_for_call(MemoryRequest("safe", kind="document"), asked.id)
    await rig.mind.report(asked.id, ToolResult("ok", "1 memory", found.excerpts[0].text))
    if diary:
        await rig.mind.dream()
    backup = back_up(rig)
    assert backup.name in files_holding(rig.home, "quillon")

    with pytest.raises(InputError, match="is part of"):
        await rig.mind.documents.remove(notes.folder / "Zanzibar.md")
    await rig.mind.documents.remove(notes.folder)
    assert [files_holding(rig.home, word) for word in ("quillon", "Zanzibar", "zanzibar")] == [[], [], []]
    assert backup.exists()
    assert rig.messages[0].content == "how does the safe open?"
    await notes.follow()
    assert len(await notes.passages()) == 1


async def test_a_forgotten_passage_stays_out_though_its_file_keeps_it(rig, notes):
    await notes.follow({"House.md": f"# Safe\n{SAFE}\n# Bins\nTuesdays."})
    back_up(rig)
    await notes.follow({"House.md": f"# The safe\n{SAFE}\n# Bins\nTuesdays."})
    (offered,) = await rig.mind.memory.forget_candidates_for_text("quillon")
    assert (offered.kind, offered.text) == ("passage", f"House.md › The safe: {SAFE}")
    await rig.mind.memory.forget([offered.id])
    assert files_holding(rig.home, "quillon") == []
    (notes.folder / "House.md").unlink()
    notes.write("Home.md", f"# Valuables\nThe ring is insured. {SAFE}\n# Bins\nTuesdays.")
    assert await notes.texts() == ["The ring is insured.", "Tuesdays."]


async def test_a_wipe_stops_following(rig, notes):
    await notes.follow({"a.md": SAFE})
    await rig.mind.memory.wipe()
    assert (await notes.passages(), await rig.mind.documents.folders()) == ([], [])
    assert files_holding(rig.home, "quillon") == []


@pytest.mark.parametrize("by", ["export", "backup"])
async def test_documents_move_to_a_machine_that_lacks_their_files(rig, notes, tmp_path, by):
    await notes.follow({"House.md": f"# Safe\n{SAFE}"})
    before = await notes.passages()
    (file := tmp_path / "export.jsonl").write_text("\n".join(await rig.exported()))
    notes.folder.rename(tmp_path / "elsewhere")
    (other := Home.at(tmp_path / "other")).create()
    if by == "backup":
        with archive.opened(back_up(rig), tmp_path) as contents:
            await asyncio.to_thread(restore.restore, contents, other, rig.now)
    async with Rig(other) as moved:
        if by == "export":
            assert (await moved.import_file(file))[2] == []
        await moved.mind.memory.wait_for_index()
        assert await moved.mind.memory.latest(MemoryFilter("document")) == before
        assert [hit.excerpt.memory for hit in await moved.mind.memory.search("quillon", 5)] == before


async def test_an_old_export_brings_back_no_old_text(rig, notes, tmp_path):
    await notes.follow({"a.md": SAFE})
    (file := tmp_path / "export.jsonl").write_text("\n".join(await rig.exported()))
    notes.write("a.md", "The safe is sold.")
    await rig.read_documents()
    await rig.import_file(file)
    assert await notes.texts() == ["The safe is sold."]
    await rig.mind.documents.remove(notes.folder)
    added, _, problems = await rig.import_file(file)
    assert (added, problems, await notes.texts()) == (0, [], [])
