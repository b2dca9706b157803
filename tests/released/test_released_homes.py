"""What a released version stored opens whole, and the commands still print what that version printed."""

import json
import shutil
from operator import itemgetter
from pathlib import Path

import pytest

from tests.support.commands import psyche, psyche_json

RELEASES = sorted(Path(__file__).parent.glob("format_*"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


def assert_holds(new, old):
    """A later version may add keys to a record, but not change or drop any."""
    assert len(new) == len(old)
    for now, before in zip(new, old, strict=True):
        assert {key: now[key] for key in before} == before


def assert_same_mind(release):
    exported = psyche("export").stdout.splitlines()
    released = (release / "export.jsonl").read_text().splitlines()
    assert_holds([*map(json.loads, exported)], [*map(json.loads, released)])
    listed, released = psyche_json("memory", "list"), json.loads((release / "memories.json").read_text())
    # Memories of the same moment may come in any order.
    assert [memory["created_at"] for memory in listed] == [memory["created_at"] for memory in released]
    assert_holds(sorted(listed, key=itemgetter("id")), sorted(released, key=itemgetter("id")))
    assert_holds(psyche_json("memory", "log", "-n", 1000), json.loads((release / "log.json").read_text()))


def test_a_released_home_opens_whole_and_can_be_searched(home, release):
    shutil.copytree(release / "home", home.data, dirs_exist_ok=True)
    assert_same_mind(release)
    assert psyche_json("memory", "search", "Where do I live?")[0]["text"] == "I moved to Oslo."


def test_a_released_export_imports_whole(release):
    counts = psyche_json("import", release / "export.jsonl")
    assert (counts["skipped"], counts["bad"]) == (0, 0)
    assert_same_mind(release)
