"""Upgrading the released home of format 1."""

import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from psyche.mnemosyne.database.connection import Database
from psyche.mnemosyne.database.migrate import MIGRATIONS, format_backups
from psyche.types.completions import Completion, Turn
from tests.support.minds import Rig, files_holding
from tests.support.terminal import query

RELEASED = Path(__file__).with_name("format_1") / "home" / "psyche.db"

KILLED_AT_A_STEP = """
import os, signal, sqlite3, sys
from pathlib import Path
from psyche.mnemosyne.database.connection import Database

steps = 0

def step(*_):
    global steps
    steps += 1
    if steps == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)

class Counting(sqlite3.Connection):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.set_trace_callback(step)
        self.execute("PRAGMA cache_size = 5")  # So that a transaction reaches the disk before it commits.

    def backup(self, target):
        super().backup(target, pages=10, progress=step)

connect = sqlite3.connect
sqlite3.connect = lambda *args, **kwargs: connect(*args, factory=Counting, **kwargs)
Database(Path(sys.argv[1])).close()
print(steps)
"""


@pytest.fixture(autouse=True)
def _released_home(home):
    shutil.copy(RELEASED, home.database)


def rows(path):
    """Every row, in the tables and columns that the released format has."""
    with closing(sqlite3.connect(f"file:{RELEASED}?immutable=1", uri=True)) as released:
        columns = released.execute(
            """SELECT t.name, group_concat(c.name) FROM sqlite_schema t, pragma_table_info(t.name) c
               WHERE t.type = 'table' GROUP BY t.name"""
        ).fetchall()
    with closing(sqlite3.connect(path)) as database:
        return {
            table: database.execute(f"SELECT {names} FROM {table} NOT INDEXED").fetchall()
            for table, names in columns
        }


def test_every_row_is_kept_and_the_old_file_is_backed_up(home):
    before = rows(home.database)
    Database(home.database).close()
    assert rows(home.database) == rows(home.database.with_suffix(".format1.bak")) == before
    assert query(home, "PRAGMA foreign_key_check") == []
    assert query(home, "PRAGMA integrity_check") == [("ok",)]


def test_the_ids_of_deleted_passages_are_still_not_used_again(home):
    with closing(Database(home.database, MIGRATIONS[:1])) as database:
        last = database.value("DELETE FROM passages WHERE id = (SELECT max(id) FROM passages) RETURNING id")
    Database(home.database).close()
    assert query(home, "SELECT seq FROM sqlite_sequence")[0][0] >= last


def test_a_kill_at_any_point_loses_nothing(home):
    def migrate(killed_at):
        for file in home.data.glob("psyche.*"):
            file.unlink()
        shutil.copy(RELEASED, home.database)
        command = [sys.executable, "-c", KILLED_AT_A_STEP, home.database, str(killed_at)]
        return subprocess.run(command, capture_output=True, text=True)

    before, steps, formats = rows(home.database), int(migrate(0).stdout), set()
    for killed_at in sorted({*range(1, steps, steps // 25), steps - 2, steps - 1, steps}):
        assert migrate(killed_at).returncode == -signal.SIGKILL
        formats.update(query(home, "PRAGMA user_version")[0])
        Database(home.database).close()
        (backup,) = format_backups(home.database)
        assert rows(home.database) == rows(backup) == before
    assert formats == {1, len(MIGRATIONS)}


async def test_an_upgraded_home_goes_on_with_a_callers_conversation_and_forgets_through_its_backup(home):
    async with Rig(home) as rig:
        said = (
            "Rename the parser module.",
            "It is now called reader, and every import follows it.",
            "Thanks",
        )
        turns = [Turn(role, text) for role, text in zip(("user", "assistant", "user"), said, strict=True)]
        _ = [event async for event in rig.mind.complete(Completion((*turns,), "api"))]
        assert [episode.messages for episode in await rig.mind.history.episodes("parser", 9)] == [4]

        assert "psyche.format1.bak" in files_holding(home, "Bristol")
        await rig.mind.memory.forget(
            [one.id for one in await rig.mind.memory.forget_candidates_for_text("Bristol")]
        )
        assert files_holding(home, "Bristol") == []
        assert "I keep bees." in await rig.facts()
