"""Whatever a file holds, an import takes it or says what is wrong, and the mind still works."""

import io
import json
import zipfile
from contextlib import suppress

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from psyche.types.errors import InputError
from psyche.types.messages import EVERYTHING
from tests.support.damage import damaged, spliced
from tests.support.exports import CHATGPT, CLAUDE, LINE

EXPORT = json.loads(json.dumps([CHATGPT, CLAUDE, LINE]))


def zipped(compression):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("conversations.json"), json.dumps(EXPORT), compression)
    return file.getvalue()


FILES = [
    json.dumps(EXPORT, indent=1).encode(),
    "\n".join(map(json.dumps, EXPORT)).encode(),
    *map(zipped, (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)),
]


async def imported(rig, data):
    """Returns how many records were taken or reported. What was taken can be read and exported."""
    (path := rig.home.data.parent / "file").write_bytes(data)
    await rig.mind.memory.wipe()
    added, skipped, problems = await rig.import_file(path)
    assert len(await rig.mind.memory.latest(EVERYTHING)) <= added <= len(await rig.exported())
    return added + skipped + len(problems)


@given(damaged(EXPORT))
async def test_a_damaged_chat_export(rig, export):
    assert await imported(rig, json.dumps(export).encode()) or not export


@given(st.sampled_from(FILES).flatmap(lambda data: spliced(data, st.binary(max_size=4))))
async def test_a_file_with_damaged_bytes(rig, data):
    with suppress(InputError):
        await imported(rig, data)


@pytest.fixture
async def records(rig):
    await rig.tell("My sister Ann lives in Leeds. I want to learn Welsh.", "My sister Ann lives in Oslo now.")
    await rig.mind.beliefs.review((await rig.fact("Oslo")).id, agreed=True)
    return [json.loads(line) for line in await rig.exported()]


@settings(max_examples=settings().max_examples // 2)
@given(st.data())
async def test_a_damaged_export_of_psyches_own(rig, records, data):
    lines = data.draw(damaged(records, most=6))
    assume(not isinstance(lines[0], list))  # Such a file is counted by the array's members.
    assert await imported(rig, "\n".join(map(json.dumps, lines)).encode()) == len(lines)
    await rig.mind.dream()
    await rig.mind.beliefs.report()
    await rig.mind.beliefs.log(99)
    await rig.mind.memory.search("Where does my sister live?", 5)
