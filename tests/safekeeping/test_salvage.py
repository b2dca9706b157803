import shutil
import sqlite3
from contextlib import closing

import pytest

from benchmarks import damage, storage_kills
from psyche.mnemosyne.database import integrity
from psyche.mnemosyne.recovery import salvage
from psyche.mnemosyne.recovery.raw_pages import RawPages
from psyche.types.messages import now
from tests.released.test_released_homes import RELEASES, assert_same_mind
from tests.support.minds import Rig
from tests.support.terminal import query


def zero(home, page):
    with home.database.open("r+b") as file:
        file.seek((page - 1) * damage.PAGE)
        file.write(bytes(damage.PAGE))


def root_page(home, table):
    ((page,),) = query(home, f"SELECT rootpage FROM sqlite_schema WHERE name = '{table}'") or [(1,)]
    return page


def page_with(home, text):
    return home.database.read_bytes().index(text.encode()) // damage.PAGE + 1


def test_raw_pages_give_the_rows_that_sqlite_does(tmp_path):
    rows = [(n * (-7) ** (n % 19), "é" * n, n / 3, None, b"\0" * (n % 3), n % 2) for n in range(1, 9000, 37)]
    with closing(sqlite3.connect(tmp_path / "rows.db")) as database, database:
        database.execute("CREATE TABLE things (a, b, c, d, e, f)")
        database.executemany(
            "INSERT INTO things VALUES (?, ?, ?, ?, ?, ?)", [(r[0] % 2**63 - 2**62, *r[1:]) for r in rows]
        )
        database.executemany(
            "INSERT INTO things VALUES (?, 'x', 0.5, 0, 0, 0)", [(-(2**n),) for n in range(63)]
        )
        expected = database.execute("SELECT * FROM things").fetchall()
    with (tmp_path / "rows.db").open("rb") as file:
        assert sorted(map(tuple, RawPages(file).all_rows()), key=repr) == sorted(expected, key=repr)
        assert list(map(tuple, RawPages(file).table(2))) == expected


@pytest.mark.parametrize("table", ["sqlite_schema", "messages", "episodes", "records", "messages_by_time"])
def test_every_message_outlives_the_loss_of_a_root_page(tmp_path, table):
    history = damage.live(tmp_path / "lived", messages=100)
    home = history.home
    for backup in home.backups.iterdir():
        backup.unlink()
    zero(home, root_page(home, table))
    assert integrity.symptom(home.database)
    salvage.salvage(home, now())
    assert dict(query(home, "SELECT id, content FROM messages")) == history.said


@pytest.mark.parametrize("table", ["sqlite_schema", "passages"])
async def test_damage_to_the_first_page_or_an_index_costs_nothing(home, table):
    async with Rig(home) as rig:
        await rig.tell("My sister Ann keeps bees.", "My interview is on Friday at 10.")
        await rig.mind.memory.forget([(await rig.mind.memory.add("Forgotten.")).id])
        before = await rig.exported()
    zero(home, root_page(home, table))
    assert salvage.salvage(home, now()).lost_times == ()
    async with Rig(home) as rig:
        assert await rig.exported() == before
        assert await rig.mind.memory.search("bees", 1)


async def test_a_blank_end_to_a_long_message_is_noticed_and_reported(home):
    async with Rig(home) as rig:
        await rig.say("Short.")
        await rig.say("word " * 2500 + "zanzibar")
        said_at = rig.messages[2].created_at
    zero(home, page_with(home, "zanzibarcomplete"))
    assert integrity.symptom(home.database)
    assert salvage.salvage(home, now()).lost_times == (said_at,)
    assert query(home, "SELECT content FROM messages WHERE role = 'user'") == [("Short.",)]


def test_seeded_damage_loses_nothing_older_than_the_backup(tmp_path):
    history = damage.live(tmp_path / "lived", messages=100)
    for seed in range(12):
        share, faults = damage.recovered(history, seed, with_backup=True)
        assert (share >= 0.8, faults) == (True, [])


@pytest.mark.filterwarnings("ignore:.*fork")
def test_kills_leave_no_work_on_the_store_half_done(tmp_path):
    tally, faults = storage_kills.survive(tmp_path / "trials", kills=12, seed=1)
    assert (tally.total(), faults) == (12, [])


def test_a_released_store_with_no_first_page_is_salvaged_whole(home):
    for release in RELEASES:
        shutil.copy(release / "home" / "psyche.db", home.database)
        zero(home, 1)
        salvage.salvage(home, now())
        assert_same_mind(release)
