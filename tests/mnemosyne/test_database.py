import sqlite3
from contextlib import closing

import pytest

from psyche.mnemosyne.database.connection import Database
from psyche.mnemosyne.database.migrate import read_migrations
from psyche.types.errors import StoreError

FIRST = "CREATE TABLE things (name TEXT); INSERT INTO things VALUES ('kept')"
SECOND = "ALTER TABLE things ADD COLUMN size INTEGER DEFAULT 7"


@pytest.fixture
def path(home):
    Database(home.database, [FIRST]).close()
    return home.database


def test_a_migration_runs_once_and_takes_a_backup_first(path):
    Database(path, [FIRST, SECOND]).close()
    with closing(Database(path, [FIRST, SECOND])) as database:
        assert [tuple(row) for row in database.run("SELECT * FROM things")] == [("kept", 7)]
    with closing(Database(path.with_suffix(".format1.bak"), [FIRST])) as backup:
        assert [tuple(row) for row in backup.run("SELECT * FROM things")] == [("kept",)]


def test_a_migration_that_fails_changes_nothing(path):
    with pytest.raises(sqlite3.OperationalError):
        Database(path, [FIRST, "DELETE FROM things; SELECT * FROM missing"])
    with closing(Database(path, [FIRST])) as database:
        assert database.column("SELECT name FROM things") == ["kept"]


def test_a_newer_store_is_refused_untouched(path):
    Database(path, [FIRST, SECOND]).close()
    before = path.read_bytes()
    with pytest.raises(StoreError, match="newer Psyche"):
        Database(path, [FIRST])
    assert path.read_bytes() == before


def test_a_damaged_store_is_refused_untouched(home):
    home.database.write_bytes(b"not a database" * 100)
    with pytest.raises(StoreError, match="backup"):
        Database(home.database)
    assert home.database.read_bytes() == b"not a database" * 100


def test_a_full_disk_is_explained_and_the_transaction_undone(path):
    def fill():
        with database.transaction():
            database.run("DELETE FROM things")
            database.run("INSERT INTO things VALUES (?)", "x" * 100_000)

    with closing(Database(path, [FIRST])) as database:
        database.run("PRAGMA max_page_count = 5")
        with pytest.raises(StoreError, match="Free some disk space"):
            fill()
        assert database.column("SELECT name FROM things") == ["kept"]


def test_only_numbered_scripts_are_migrations(tmp_path):
    for name in ("002_b.sql", "001_a.sql", ".DS_Store", "._001_a.sql", "001_a.sql~", "README.md"):
        (tmp_path / name).write_text(name)
    assert read_migrations(tmp_path) == ("001_a.sql", "002_b.sql")
