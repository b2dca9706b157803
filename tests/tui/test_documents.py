import asyncio

from psyche.tui.terminal import editor
from tests.support.minds import Rig, files_holding, until
from tests.support.pdfs import write_pdf


async def test_a_folder_is_added_cited_opened_and_removed(rig, launch, tmp_path, monkeypatch):
    (folder := tmp_path / "My [b]Notes").mkdir()
    (folder / "Boiler.md").write_text("Intro.\n\n# Pressure\nThe boiler pressure is [b]quillon[/b] bar.")
    (folder / "old.txt").write_bytes(b"\xff")
    opened = []
    monkeypatch.setattr(editor, "open_file", lambda app, path, line: opened.append((path, line)))
    async with launch(rig) as screen:
        await screen.send("/documents 'My [b]Notes'")
        await screen.shows("1 file, 2 passages · 1 not read")
        await screen.shows("old.txt  It is not UTF-8 text.")
        await screen.press("escape")

        await screen.send("what is the boiler pressure?")
        await screen.shows("↺ Boiler.md › Pressure: The boiler pressure is [b]quillon[/b] bar.")
        await screen.press("ctrl+t")
        await screen.shows("line 4")
        await screen.press("o")
        await until(lambda: opened == [(folder / "Boiler.md", 4)])
        await screen.press("escape")

        await screen.send("/documents")
        await screen.shows("2 passages")
        await screen.press("x", "x")
        await screen.shows("It follows none yet")
        await screen.press("escape")
        assert "quillon" not in screen.text
    assert files_holding(rig.home, "quillon") == []


async def test_a_dropped_path_is_attached_and_a_scan_is_refused_with_the_draft_kept(rig, launch, tmp_path):
    (folder := tmp_path / "My Notes").mkdir()
    (folder / "a.md").write_text("Kites.")
    write_pdf(folder / "b.pdf", "Drums and fifes.")
    write_pdf(tmp_path / "scan.pdf", "")
    async with launch(rig) as screen:
        await screen.send(r"See @My\ Notes/a.md, and @'My Notes/b.pdf'")
        await screen.shows("Noted.")
        await screen.send("And @scan.pdf")
        await screen.shows("scan.pdf cannot be attached: It is a scan")
        assert screen.chat.message_box.text == "And @scan.pdf"
    attached = {file.name: file.text.strip() for file in rig.messages[0].attachments}
    assert attached == {"My Notes/a.md": "Kites.", "My Notes/b.pdf": "Drums and fifes."}


async def test_a_long_paste_shows_its_progress_and_what_was_done(home, launch, tmp_path):
    (tmp_path / "long.txt").write_text("A line of several words.\n" * 500)
    async with Rig(home, window=2048) as rig, launch(rig) as screen:
        rig.backend.ways_to_read.append("summary")
        rig.backend.part_notes.extend(["First.", [gate := asyncio.Event(), "Second."]])
        await screen.send("Summarise @long.txt")
        await screen.shows("reading part 2 of 2")
        gate.set()
        await screen.shows("It read all of it in parts")
