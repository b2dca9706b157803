"""`psyche backup`, `restore` and `salvage`, and what the other commands do with a home that is in trouble."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import zipfile

import pytest

from psyche import scratch
from psyche.config import Settings
from psyche.home import Home
from psyche.mnemosyne.database import files
from psyche.types.messages import EVERYTHING
from psyche.wiring import locked, open_sole_client
from tests.released.test_released_homes import RELEASES, assert_same_mind
from tests.support.commands import psyche
from tests.support.minds import Rig, files_holding

_ADD_AND_DIE = """
import asyncio, os, sys
from psyche.config import Settings
from psyche.home import Home
from psyche.wiring import open_sole_client

async def main():
    async with open_sole_client(Home.locate(), Settings()) as client:
        await client.memory.add(sys.argv[1])
        os._exit(0)

asyncio.run(main())
"""


async def add(home, *texts):
    """As a run of Psyche that ends well, and so makes the day's backup."""
    async with open_sole_client(home, Settings()) as client:
        return [(await client.memory.add(text)).id for text in texts]


def add_and_die(text):
    subprocess.run([sys.executable, "-c", _ADD_AND_DIE, text], check=True)


async def texts(home):
    async with open_sole_client(home, Settings()) as client:
        return sorted(memory.text for memory in await client.memory.latest(EVERYTHING))


def succeeds(*arguments, **options):
    done = psyche(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


async def test_a_backup_of_a_running_mind_comes_back_whole_on_another_machine(rig, tmp_path):
    rig.home.config.write_text("[chat]\ngreetings = false\n")
    rig.home.personas.mkdir()
    (rig.home.personas / "owl.toml").write_text('name = "Owl"\nvoice = "Dry."\n')
    await rig.tell("My sister Ann keeps bees.", "My interview is on Friday at 10.")
    succeeds("backup", tmp_path / "mind.zip")
    assert (tmp_path / "mind.zip").stat().st_mode & 0o777 == 0o600

    other = Home.at(tmp_path / "other")
    succeeds("restore", tmp_path / "mind.zip", environment={"PSYCHE_HOME": str(other.data)})
    for name in ("config.toml", "personas/owl.toml"):
        assert (other.data / name).read_bytes() == (rig.home.data / name).read_bytes()
    async with Rig(other) as moved:
        assert await moved.exported() == await rig.exported()
        assert "bees" in (await moved.mind.memory.search("bees", 1))[0].excerpt.text


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_copy_of_a_released_store_is_restored_whole(release):
    succeeds("restore", release / "home" / "psyche.db")
    assert_same_mind(release)


async def test_a_restore_can_be_undone_and_brings_back_nothing_that_was_forgotten(home, tmp_path):
    secret, wrong, _ = await add(home, "The code is zanzibar.", "I live in Quillon.", "I keep bees.")
    succeeds("backup", tmp_path)
    (backup,) = tmp_path.glob("*.zip")
    async with open_sole_client(home, Settings()) as client:
        await client.memory.forget([secret])
        await client.memory.edit(wrong, "I live in Leeds.")
    await add(home, "Later.")

    assert "--yes" in psyche("restore", backup).stderr
    way_back = succeeds("restore", backup, "--yes").split()[-1]
    assert await texts(home) == ["I keep bees.", "I live in Leeds."]
    assert files_holding(home, "zanzibar") + files_holding(home, "Quillon") == []
    succeeds("restore", way_back, "--yes")
    assert await texts(home) == ["I keep bees.", "I live in Leeds.", "Later."]
    for _ in range(2):
        succeeds("restore", backup, "--yes")
    assert await texts(home) == ["I keep bees.", "I live in Leeds."]


async def test_a_backup_that_was_zipped_again_in_a_folder_restores_even_the_lack_of_settings(home, tmp_path):
    await add(home, "I keep bees.")
    succeeds("backup", tmp_path / "mind.zip")
    shutil.unpack_archive(tmp_path / "mind.zip", tmp_path / "mind")
    await add(home, "Later.")
    home.config.write_text("[backups]\nenabled = false\n")
    succeeds("restore", shutil.make_archive(tmp_path / "again", "zip", tmp_path, "mind"), "--yes")
    assert (await texts(home), home.config.read_text()) == (["I keep bees."], "")


async def test_forgetting_reaches_a_reply_that_only_the_copy_set_aside_has(home, tmp_path):
    async with Rig(home) as rig:
        await rig.say("The code is zanzibar.")
        secret = rig.messages[0].id
        succeeds("backup", tmp_path / "mind.zip")
        rig.backend.replies.append("You said: the code is zanzibar.")
        await rig.say("What was it?")
    succeeds("restore", tmp_path / "mind.zip", "--yes")
    async with Rig(home) as rig:
        await rig.mind.memory.forget([secret])
    assert files_holding(home, "zanzibar") == []
    assert [name[:14] for name in files_holding(home, "What was it?")] == ["before-restore"]


async def test_what_is_not_a_sound_backup_is_refused_and_nothing_changes(home, tmp_path):
    await add(home, "I keep bees.")
    succeeds("backup", good := tmp_path / "good.zip")
    data = good.read_bytes()
    (tmp_path / "cut.zip").write_bytes(data[:-100])
    (tmp_path / "holed.zip").write_bytes(data[:500] + bytes(20) + data[520:])
    (tmp_path / "empty.db").touch()
    (notes := tmp_path / "notes.txt").write_text("Mine.")
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as other:
        other.writestr("conversations.json", "[]")
    for name in ("cut.zip", "holed.zip", "empty.db", "notes.txt", "other.zip"):
        assert "damaged, or is not a backup" in psyche("restore", tmp_path / name, "--yes").stderr
    with locked(home):
        assert "Quit that one" in psyche("restore", good, "--yes").stderr
    assert "is not a backup" in psyche("backup", notes).stderr
    assert (await texts(home), notes.read_text()) == (["I keep bees."], "Mine.")


async def test_a_backup_cannot_write_outside_the_home(home, tmp_path):
    await add(home, "I keep bees.")
    succeeds("backup", backup := tmp_path / "mind.zip")
    with zipfile.ZipFile(backup, "a") as archive:
        for name in ("../escaped.toml", "personas/../../escaped.toml", "api_key"):
            archive.writestr(name, "x")
    succeeds("restore", backup, "--yes")
    assert not (tmp_path / "escaped.toml").exists()
    assert not home.api_key.exists()


async def test_a_copy_put_back_by_hand_beside_a_stale_log_is_what_opens(home, tmp_path):
    await add(home, "Backed up.")
    shutil.copy(home.database, tmp_path / "copy.db")
    add_and_die("Later.")
    shutil.copy(tmp_path / "copy.db", home.database)
    done = psyche("memory", "list")
    assert ("Backed up." in done.stdout, "Later." in done.stdout) == (True, False)
    assert "replaced by another copy" in done.stderr
    assert files_holding(home, "Later.") == ["psyche.db-wal"]


async def test_a_log_that_a_kill_left_is_not_stale_and_is_in_a_backup(home, tmp_path):
    add_and_die("Just said.")
    assert files.log_of(home.database).stat().st_size
    succeeds("backup", tmp_path / "mind.zip")
    assert await texts(home) == ["Just said."]
    succeeds("restore", tmp_path / "mind.zip", "--yes")
    assert await texts(home) == ["Just said."]


@pytest.mark.parametrize(
    "mishap",
    [
        lambda path: os.truncate(path, 0),
        lambda path: os.truncate(path, path.stat().st_size - 4096),
        os.unlink,
    ],
    ids=["empty", "cut", "missing"],
)
async def test_damage_stops_the_start_and_a_salvage_mends_it(home, mishap):
    (secret,) = await add(home, "The code is zanzibar.")
    mishap(home.database)
    before = home.database.exists() and home.database.read_bytes()
    assert "psyche salvage" in psyche("memory", "list").stderr
    assert "psyche salvage" in json.loads(psyche("doctor", "--json").stdout)["store"]["detail"]
    assert (home.database.exists() and home.database.read_bytes()) == before

    assert "from the backup of" in succeeds("salvage")
    assert await texts(home) == ["The code is zanzibar."]
    assert [path.read_bytes() for path in home.backups.glob("damaged-*/psyche.db")] == [before] * (
        before is not False
    )
    async with open_sole_client(home, Settings()) as client:
        await client.memory.forget([secret])
    assert files_holding(home, "zanzibar") == []


async def test_a_sound_store_is_not_salvaged(home):
    await add(home, "I keep bees.")
    assert "not damaged" in succeeds("salvage")
    assert list(home.backups.glob("damaged-*")) == []


def _no_file_may_grow():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def on_a_full_disk(home, *arguments):
    command = [sys.executable, "-m", "psyche", *arguments]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=_no_file_may_grow)


def in_a_read_only_home(home, *arguments):
    """Root may write anywhere, unless it gives that up."""
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    subprocess.run(["chmod", "-R", "a-w", home.data], check=True)
    try:
        return subprocess.run(
            [*as_a_user, sys.executable, "-m", "psyche", *arguments], capture_output=True, text=True
        )
    finally:
        subprocess.run(["chmod", "-R", "u+w", home.data], check=True)


@pytest.mark.parametrize("killed", [False, True], ids=["at rest", "after a kill"])
@pytest.mark.parametrize(
    ("run", "cause"), [(on_a_full_disk, "disk is full"), (in_a_read_only_home, "is read-only")]
)
async def test_a_home_that_cannot_be_written_says_why_and_can_be_read(home, run, cause, killed):
    add_and_die("I keep bees.") if killed else await add(home, "I keep bees.")
    for arguments in (["export"], ["memory", "search", "bees"]):
        done = run(home, *arguments)
        assert ("I keep bees." in done.stdout, done.stderr) == (True, "")
    for arguments in (["memory", "wipe", "--yes"], ["ask", "Hello?"]):
        assert cause in run(home, *arguments).stderr
    assert cause in json.loads(run(home, "doctor", "--json").stdout)["store"]["detail"]
    assert await texts(home) == ["I keep bees."]


async def test_an_abandoned_draft_goes_at_the_next_start_and_one_in_use_stays(home):
    for name in (".psyche-scratch-killed", "tmpab12cd34"):
        (home.data / name).mkdir()
        (home.data / name / "message.md").write_text("zanzibar")
    with scratch.folder_in(home.data) as folder:
        (folder / "message.md").write_text("Still being written.")
        await texts(home)
        assert (files_holding(home, "zanzibar"), files_holding(home, "Still")) == ([], ["message.md"])
