"""Automatic backups, and how forgetting reaches them."""

import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from psyche.mind import safekeeper
from psyche.mnemosyne.backups import archive, cleaning, folders
from psyche.mnemosyne.database.connection import Database
from psyche.types.errors import StoreError
from psyche.types.messages import EVERYTHING
from tests.support.minds import Rig, files_holding, files_with, until

SECRET = "My locker code is zanzibar."


def backups(rig):
    return [backup.path for backup in folders.BackupFolders(rig.home).latest_first()]


def texts_in(backup):
    with archive.opened(backup, backup.parent) as contents, closing(Database(contents.store)) as database:
        return database.column("SELECT content FROM messages WHERE role = 'user' ORDER BY position")


async def a_day(rig, text):
    rig.pass_time(days=1)
    await rig.say(text)
    await rig.safekeeper.back_up_if_due()
    return rig.messages[-2].id


async def test_a_pause_brings_a_checkpoint_and_one_private_backup_a_day(rig, tmp_path, monkeypatch):
    monkeypatch.setattr(safekeeper, "_TICK_SECONDS", 0.01)
    await rig.safekeeper.start()
    await rig.say("One.")
    await until(lambda: backups(rig))
    await rig.say("Two.")

    def in_a_plain_copy():
        with closing(sqlite3.connect(shutil.copy(rig.home.database, tmp_path / "copy.db"))) as copy:
            return copy.execute("SELECT 1 FROM messages WHERE content = 'Two.'").fetchone()

    await until(in_a_plain_copy)
    await rig.safekeeper.close()
    (backup,) = backups(rig)
    assert (texts_in(backup), backup.stat().st_mode & 0o777) == (["One."], 0o600)


async def test_none_is_made_of_an_empty_mind_or_when_they_are_off(home):
    async with Rig(home) as rig:
        await rig.safekeeper.back_up_if_due()
    async with Rig(home, backups={"enabled": False}) as rig:
        await a_day(rig, "One.")
        assert backups(rig) == []


def kept_after_daily_backups(days, size):
    kept, monday = [], datetime(2026, 1, 5, tzinfo=UTC)
    for day in range(days):
        kept.append(folders.Backup(monday + timedelta(day), Path(str(day)), size))
        kept = [backup for backup in kept if backup not in folders.surplus(kept)]
    return [int(backup.path.name) for backup in kept]


def test_three_days_and_four_weeks_are_kept_within_the_size():
    assert kept_after_daily_backups(40, size=1) == [14, 21, 28, 35, 37, 38, 39]
    assert kept_after_daily_backups(40, size=folders.MAX_BYTES // 2) == [38, 39]
    assert kept_after_daily_backups(40, size=folders.MAX_BYTES * 2) == [39]


async def test_forgetting_and_editing_reach_every_backup_and_leave_the_rest_of_each(rig):
    secret, wrong = await a_day(rig, SECRET), await a_day(rig, "I live in Quillon.")
    await rig.mind.history.rename_episode(rig.episode, "Marmalade")
    await a_day(rig, "Three.")
    await rig.mind.memory.edit(wrong, "I live in Leeds.")
    await rig.mind.memory.forget([secret, rig.episode])
    assert [files_holding(rig.home, word) for word in ("zanzibar", "Quillon", "Marmalade")] == [[], [], []]
    assert [texts_in(backup) for backup in backups(rig)] == [
        ["I live in Leeds.", "Three."],
        ["I live in Leeds."],
        [],
    ]
    await rig.mind.memory.wipe()
    assert backups(rig) == []


async def test_a_damaged_backup_cannot_be_cleaned_so_a_new_one_takes_its_place(rig):
    await rig.say("One.")
    secret = await a_day(rig, SECRET)
    backups(rig)[0].write_text(SECRET)
    await rig.mind.memory.forget([secret])
    assert files_holding(rig.home, "zanzibar") == []
    assert [texts_in(backup) for backup in backups(rig)] == [["One."]]


async def test_an_unplugged_disk_is_cleaned_when_it_is_back_even_if_the_setting_has_changed(home, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    async with Rig(home, backups={"folder": str(disk / "psyche")}) as rig:
        secret = await a_day(rig, SECRET)
        (own := backups(rig)[0].with_name("psyche-my-own.zip")).write_text("The user put this here.")
        disk.rename(tmp_path / "away")
        disk.mkdir()  # The place where it was mounted.
        rig.pass_time(days=1)
        await rig.mind.memory.forget([secret])
        await a_day(rig, "Two.")
        await rig.settle()
        assert ["out of reach" in rig.notices[0], "was not made" in rig.notices[1]] == [True, True]
        assert list(disk.iterdir()) == []
    (tmp_path / "away").rename(disk)
    assert files_with(disk, "zanzibar")
    async with Rig(home) as rig:
        await rig.shared.erasing.finish_interrupted()
        assert (files_with(disk, "zanzibar"), bool(files_with(disk, "Noted."))) == ([], True)
        await rig.mind.memory.wipe()
    assert [file for file in disk.rglob("*") if file.is_file()] == [own]


@pytest.mark.parametrize(
    "step", [(Database, "checkpoint"), (cleaning, "clean_folder")], ids=["log", "backups"]
)
async def test_an_erasure_that_a_full_disk_stops_is_finished_at_the_next_start(rig, step):
    def full(*_):
        raise StoreError("The disk is full.")

    secret = await a_day(rig, SECRET)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(StoreError) as failure:  # noqa: PT012
        patch.setattr(*step, full)
        await rig.mind.memory.forget([secret])
    assert "next start" in failure.value.__notes__[0]
    assert files_holding(rig.home, "zanzibar")
    await rig.shared.erasing.finish_interrupted()
    assert (files_holding(rig.home, "zanzibar"), rig.store.unfinished_erasures.all()) == ([], {})
    assert [memory.text for memory in await rig.mind.memory.latest(EVERYTHING)] == ["Noted."]


async def test_an_export_is_of_one_moment_and_gives_way_to_forgetting(rig):
    await rig.say(SECRET)
    before = await rig.exported()
    export = rig.mind.memory.export()
    first = await anext(export)
    await rig.tell("I keep bees.")
    assert [first, *[line async for line in export]] == before

    export = rig.mind.memory.export()
    await anext(export)
    await rig.mind.memory.wipe()
    assert files_holding(rig.home, "zanzibar") == []
    with pytest.raises(StoreError, match="forgotten while"):
        _ = [line async for line in export]
