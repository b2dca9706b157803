import json
import os
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from psyche.mnemosyne.documents import cutting, listing, reader
from psyche.mnemosyne.documents.vault import Vault
from psyche.types.errors import InputError
from tests.support.pdfs import write_pdf

NOTE = """---
title: Red lentil dal
aliases: [masoor]
tags:
  - recipe/quick
serves: 4
from: "[[People/Asha|my aunt]]"
created: 2025-11-02T10:15
---
Good with [[Flatbread]]. ![[dal.jpg]] #vegan

# Method
## Tempering
Fry the cumin.

```sh
# not a heading
```
# Storing
Three days. ^a1b2c3
```dataview
LIST FROM #vegan
```
"""


def test_a_note_keeps_its_headings_lines_properties_and_links():
    contents = cutting.of_file("Dal.md", NOTE)
    assert [(one.heading, one.line, one.text) for one in contents.passages] == [
        ("", 1, "serves: 4\nfrom: my aunt (Asha)"),
        ("", 10, "Good with Flatbread.  #vegan"),
        ("Method › Tempering", 14, "Fry the cumin.\n\n```sh\n# not a heading\n```"),
        ("Storing", 20, "Three days."),
    ]
    assert (contents.title, contents.day) == ("Red lentil dal", date(2025, 11, 2))
    assert contents.labels.split() == ["recipe/quick", "masoor", "vegan"]


@pytest.mark.parametrize(
    "text",
    [
        "---\ntitle: a: b: [\n---\nZebra.",
        "---\nZebra is the first word\n---\nand more",
        "# Zebra\n# Yak\nHairy.",
        "---\nx: " + "[" * 600 + "\n---\nZebra",
        "Zebra " * 40 + "\n---\nbelow",
    ],
)
def test_no_words_are_lost_to_odd_markdown(text):
    assert "Zebra" in "".join(
        passage.heading + passage.text for passage in cutting.of_file("a.md", text).passages
    )


def test_a_row_far_down_a_table_names_its_columns():
    rows = [f"| Plant {n} | {n} March | |" for n in range(60)] + [r"| [[Leek\|leeks]] | | a \| b | spare |"]
    text = "\n".join(["| Crop | Sown | Notes |", "|---|:-:|--|", *rows, "", "this | that"])
    passages = cutting.of_file("a.md", text).passages
    assert passages[-1].text.endswith("Sown: 59 March\nCrop: leeks; Notes: a | b; spare\n\nthis | that")
    assert passages[-1].text.startswith(f"Crop: Plant {passages[-1].line - 3};")


@given(
    st.lists(
        st.sampled_from(["---\n", "# ", "a: ", "[[", "]]", "|", "\n", "```", "&x ", "*x", "b", "- ", "|-\n"])
    )
)
def test_any_markdown_is_cut_into_passages_on_its_own_lines(pieces):
    text = "".join(pieces)
    for passage in cutting.of_file("a.md", text).passages:
        assert passage.text.strip()
        assert 1 <= passage.line <= text.count("\n") + 1


@pytest.mark.parametrize(
    ("daily_format", "name", "day"),
    [
        ("", "Daily/2026-03-04.md", date(2026, 3, 4)),
        ("", "2026_03_04 Standup.md", date(2026, 3, 4)),
        ("", "Journal/2026/03/04.md", date(2026, 3, 4)),
        ("", "04-03-2026.md", None),
        ("", "2026-13-45.md", None),
        ("DD-MM-YYYY", "04-03-2026.md", date(2026, 3, 4)),
        ("YYYY/MM/dddd, MMMM Do YYYY", "2026/03/Wednesday, March 4th 2026.md", date(2026, 3, 4)),
        ("YYYY/[Day] D MMM", "2026/Day 4 Mar.md", date(2026, 3, 4)),
        ("DD DD %", "4 4 %.md", None),
    ],
)
def test_a_daily_note_is_dated_by_its_name(daily_format, name, day):
    assert Vault(Path("/v"), daily_format=daily_format).day_of(Path("/v", name)) == day


async def test_hidden_and_ignored_files_are_left_out(notes):
    settings = {"userIgnoreFilters": ["Archive/", "/^draft/", "/(/"]}
    left_out = [".trash/a.md", ".b.md", "build/c.md", "sub/d.txt", "Archive/e.md", "Draft 1.md", "f.png"]
    notes.write(".obsidian/templates.json", '{"folder": "Forms"}')
    notes.write("Forms/Daily.md", "What I did today")
    await notes.follow(
        dict.fromkeys([*left_out, "g.excalidraw.md", "kept.md", "sub/kept.TXT"], "Words.")
        | {".gitignore": "build/\n*.txt\n!\n", ".obsidian/app.json": json.dumps(settings)}
    )
    (notes.folder / "loop").symlink_to(notes.folder)
    assert await notes.names() == ["kept.md", "sub/kept.TXT"]


async def test_a_note_saved_on_windows_reads_the_same(notes):
    await notes.follow({"a.md": NOTE, "b.md": "\ufeff" + NOTE.replace("\n", "\r\n")})
    passages = await notes.passages()
    a, b = ([(p.text, p.place.line) for p in passages if p.place.name == name] for name in ("a.md", "b.md"))
    assert a == b != []


async def test_each_file_that_cannot_be_read_is_named_and_the_rest_go_on(notes, monkeypatch):
    monkeypatch.setattr(reader, "MAX_TEXT_BYTES", 100)
    write_pdf(notes.folder / "lease.pdf", "The rent is due monthly.", "No pets without consent.", password="")
    write_pdf(notes.folder / "scan.pdf", "", "")
    write_pdf(notes.folder / "locked.pdf", "Secret words.", password="x")
    os.mkfifo(notes.folder / "pipe.txt")
    (notes.folder / "link.md").symlink_to("nowhere")
    await notes.follow({"old.txt": "café".encode("latin-1"), "big.md": "x" * 101, "bad.pdf": "%PDF-1.4 no"})
    reasons = await notes.unreadable()
    expected = {
        "scan.pdf": "scan",
        "locked.pdf": "password",
        "pipe.txt": "regular",
        "link.md": "No such file",
        "old.txt": "UTF-8",
        "big.md": "Split it",
        "bad.pdf": "damaged",
    }
    assert reasons.keys() == expected.keys()
    assert all(word in reasons[name] for name, word in expected.items())
    assert {(one.place.page, one.text) for one in await notes.passages()} == {
        (1, "The rent is due monthly."),
        (2, "No pets without consent."),
    }
    notes.write("old.txt", "café")
    assert "café" in await notes.texts()
    assert "old.txt" not in await notes.unreadable()


async def test_what_cannot_be_followed_is_refused_with_the_fix(rig, notes, monkeypatch):
    monkeypatch.setattr(listing, "MAX_ENTRIES", 1)
    for path, words in (
        (notes.folder / "missing", "Check its spelling"),
        (notes.write("a.docx", "x"), "Save it as"),
        (notes.write("b.md", "x").parent, "Add the folders inside it"),
    ):
        with pytest.raises(InputError, match=words):
            await rig.mind.documents.add(path)
    assert await rig.mind.documents.folders() == []


async def test_a_note_that_is_only_a_name_is_found_by_it(notes):
    await notes.follow({"Buy oat milk.md": "", "2026-03-04.md": ""})
    assert await notes.texts() == ["Buy oat milk"]
