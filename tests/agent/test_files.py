import os

import pytest


async def test_reads_inside_the_workspace_are_free(hands):
    (hands.folder / "notes.md").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\nthree\r\n")
    (hands.folder / "sub").mkdir()
    assert (await hands.use("read_file", path="sub/../notes.md")).output == "one\ntwo\nthree"
    assert (await hands.use("read_file", path="notes.md", start_line=2, end_line=2)).output == "two"
    assert (await hands.use("list_directory")).output == "notes.md\nsub/"
    assert not hands.questions


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("read_file", {"path": "../secret"}),
        ("read_file", {"path": "link"}),
        ("read_file", {"path": "door/secret"}),
        ("list_directory", {"path": "door"}),
        ("search", {"pattern": "hush", "path": ".."}),
        ("edit_file", {"path": "link", "old_text": "guess", "new_text": "x"}),
    ],
)
async def test_reads_that_leave_the_workspace_ask_and_name_the_real_path(hands, tmp_path, tool, arguments):
    (tmp_path / "secret").write_text("hush")
    (hands.folder / "link").symlink_to(tmp_path / "secret")
    (hands.folder / "door").symlink_to(tmp_path)
    assert (await hands.use(tool, **arguments)).outcome == "denied"
    assert hands.questions[0].detail in (str(tmp_path), str(tmp_path / "secret"))
    assert (await hands.use("read_file", "once", path="link")).output == "hush"


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (os.mkfifo, "not a regular file"),
        (os.mkdir, "is a folder"),
        (lambda path: path.write_bytes(b"\x89PNG"), "not UTF-8"),
        (lambda path: path.write_bytes(b"a" * 10_000_001), "over 10 MB"),
    ],
)
async def test_what_is_not_a_text_file_is_refused(hands, make, said):
    make(hands.folder / "thing")
    assert said in (await hands.use("read_file", path="thing")).output


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("edit_file", {"old_text": "one\ntwo", "new_text": "one\n2"}),
        ("write_file", {"content": "one\n2\nthree\n"}),
    ],
)
async def test_a_change_shows_its_diff_and_keeps_the_mode_line_ends_and_link(hands, tool, arguments):
    script, link = hands.folder / "run.sh", hands.folder / "link"
    script.write_bytes(before := b"\xef\xbb\xbfone\r\ntwo\r\nthree\r\n")
    script.chmod(0o750)
    link.symlink_to(script)
    assert (await hands.use(tool, "no", path="link", **arguments)).outcome == "denied"
    assert script.read_bytes() == before
    assert hands.questions[0].detail == "run.sh\n@@ -1,3 +1,3 @@\n one\n-two\n+2\n three"

    assert (await hands.use(tool, "once", path="link", **arguments)).summary == "+1 −1"
    assert script.read_bytes() == before.replace(b"two", b"2")
    assert (script.stat().st_mode & 0o777, link.is_symlink()) == (0o750, True)


async def test_a_write_that_fails_leaves_the_file_whole(hands, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (hands.folder / "a").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    assert "No space" in (await hands.use("write_file", "once", path="a", content="new")).output
    assert [(path.name, path.read_text()) for path in hands.folder.iterdir()] == [("a", "old")]


async def test_a_file_changed_during_the_question_is_not_overwritten(hands):
    async def change_it():
        (hands.folder / "a").write_text("the user's own")
        return "once"

    assert "changed while" in (await hands.use("write_file", change_it, path="a", content="new")).output
    assert (hands.folder / "a").read_text() == "the user's own"


@pytest.mark.parametrize(("old", "said"), [("z", "not in the file"), ("a", "2 times"), ("", "empty")])
async def test_an_edit_must_match_once(hands, old, said):
    (hands.folder / "a").write_text("a a")
    assert said in (await hands.use("edit_file", path="a", old_text=old, new_text="b")).output
    assert not hands.questions


async def test_always_covers_the_workspace_but_not_hidden_files_or_elsewhere(hands):
    await hands.use("write_file", "always", path="a", content="x")
    paths = ["new/b", ".git/hooks/pre-commit", "../c"]
    outcomes = [(await hands.use("write_file", path=path, content="x")).outcome for path in paths]
    assert outcomes == ["ok", "denied", "denied"]


async def test_search_honours_gitignore_at_every_level_and_follows_no_link(hands, tmp_path):
    files = {
        ".gitignore": "*.log\nbuild/\n",
        "src/.gitignore": "!keep.log\n/local.py\n",
        **dict.fromkeys(["a.py", "a.log", "build/b.py", ".git/c", "src/keep.log", "src/d.log"], "x\nNeedle"),
        **dict.fromkeys(["src/local.py", "src/deep/local.py", "../outside"], "x\nNeedle"),
    }
    for name, text in files.items():
        (hands.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (hands.folder / name).write_text(text)
    (hands.folder / "link").symlink_to(tmp_path / "outside")
    found = ["a.py:2: Needle", "src/deep/local.py:2: Needle", "src/keep.log:2: Needle"]
    assert (await hands.use("search", pattern="need.e")).output.splitlines() == found
    assert (await hands.use("search", pattern="need.e", path="src")).output.splitlines() == found[1:]


async def test_search_is_bounded(hands):
    (hands.folder / "many").write_text("hit\n" * 5000 + "a" * 5000 + "!")
    assert (await hands.use("search", pattern="hit")).summary == "over 100 matches"
    assert "too slow" in (await hands.use("search", pattern="(a|aa)+$")).output
    assert "not a regular expression" in (await hands.use("search", pattern="(")).output
