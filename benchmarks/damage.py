"""How many messages a salvage recovers from seeded damage. See docs/benchmarks.md."""

import argparse
import os
import random
import shutil
import tempfile
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import fmean

from benchmarks import table
from psyche.core.transcripts.user_messages import store_from_chat
from psyche.home import Home
from psyche.mnemosyne.backups import archive, folders
from psyche.mnemosyne.database import files
from psyche.mnemosyne.database.connection import Database
from psyche.mnemosyne.recovery import salvage
from psyche.mnemosyne.store.store import Store

PAGE = 4096
BEGAN = datetime(2026, 1, 1, tzinfo=UTC)
WORDS = ("ferry", "gull", "dawn", "parcel", "harbour", "rope", "tide", "café", "灯台", "the", "and", "of")


@dataclass(frozen=True)
class History:
    home: Home
    said: dict[str, str]
    backed_up: set[str]
    old_copy: bytes
    """The database at the time of the backup."""
    old_log: bytes
    last_log: bytes


def say(store: Store, chance: random.Random, numbers: range) -> dict[str, str]:
    """One message in twenty fills several pages."""
    said = {}
    with store.transaction():
        for number in numbers:
            now = BEGAN + timedelta(hours=number)
            if not said or number % 20 == 0:
                episode_id = store.episodes.start(now)
            text = " ".join(
                chance.choices(WORDS, k=2000 if chance.random() < 0.05 else chance.randint(3, 60))
            )
            said[store_from_chat(store, episode_id, text, origin="benchmark", now=now).id] = text
    return said


def live(folder: Path, messages: int) -> History:
    """The backup is made after four fifths of the messages."""
    (home := Home.at(folder)).create()
    chance, fifth, log = random.Random(0), messages // 5, files.log_of(home.database)
    with closing(Store(home.database)) as store:
        said = say(store, chance, range(3 * fifth))
        store.database.checkpoint()
        said |= say(store, chance, range(3 * fifth, 4 * fifth))
        old_log, backed_up = log.read_bytes(), set(said)
        store.database.checkpoint()
    old_copy = home.database.read_bytes()
    target = folders.name_automatic(folders.BackupFolders(home).for_writing(None), BEGAN)
    archive.write(archive.contents_of(home), target)
    with closing(Store(home.database)) as store:
        said |= say(store, chance, range(4 * fifth, 9 * fifth // 2))
        for _ in range(2):
            store.database.checkpoint()
        said |= say(store, chance, range(9 * fifth // 2, 5 * fifth))
        last_log = log.read_bytes()
    return History(home, said, backed_up, old_copy, old_log, last_log)


def zero_pages(home: Home, history: History, chance: random.Random) -> None:
    """One to ten runs, each of one to eight pages."""
    pages = home.database.stat().st_size // PAGE
    with home.database.open("r+b") as file:
        for _ in range(chance.randint(1, 10)):
            file.seek((first := chance.randrange(pages)) * PAGE)
            file.write(bytes(min(chance.randint(1, 8), pages - first) * PAGE))


def cut_tail(home: Home, history: History, chance: random.Random) -> None:
    size = home.database.stat().st_size
    os.truncate(home.database, size - chance.randint(PAGE, size // 2))


def stale_log(home: Home, history: History, chance: random.Random) -> None:
    """An old log beside the present database, or the present log beside an old one."""
    if chance.random() < 0.5:
        files.log_of(home.database).write_bytes(
            history.old_log[: chance.randint(PAGE * 2, len(history.old_log))]
        )
    else:
        home.database.write_bytes(history.old_copy)
        files.log_of(home.database).write_bytes(history.last_log)


DAMAGES = (zero_pages, cut_tail, stale_log)


def recovered(history: History, seed: int, *, with_backup: bool) -> tuple[float, list[str]]:
    """The share of messages that are there after one damage and a salvage, and what went wrong."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(history.home.data, folder, dirs_exist_ok=True)
        home = Home.at(Path(folder))
        if not with_backup:
            shutil.rmtree(home.backups)
        DAMAGES[seed % len(DAMAGES)](home, history, random.Random(seed))
        report = salvage.salvage(home, BEGAN) if salvage.is_needed(home) else None
        with closing(Database(home.database)) as database:
            found = dict(map(tuple, database.run("SELECT id, content FROM messages")))
        lost = history.said.keys() - found.keys()
        faults = {
            "a message was changed": any(history.said.get(id_) != text for id_, text in found.items()),
            "one older than the backup was lost": with_backup and bool(lost & history.backed_up),
            "the loss went unreported": bool(lost) and (report is None or report.lost_times == ()),
            "the new store is damaged": salvage.is_needed(home),
        }
    return len(found) / len(history.said), [f"seed {seed}: {fault}" for fault, seen in faults.items() if seen]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--damages", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    shares, faults = defaultdict(list), []
    with tempfile.TemporaryDirectory() as folder:
        history = live(Path(folder), messages=500)
        for seed in range(options.seed, options.seed + options.damages):
            for with_backup in (False, True):
                share, found = recovered(history, seed, with_backup=with_backup)
                for name in (DAMAGES[seed % len(DAMAGES)].__name__, "all"):
                    shares[name, with_backup].append(share)
                faults += found
    table.heading("Messages recovered", "no backup", "worst", "a backup", "worst")
    for name in (*(damage.__name__ for damage in DAMAGES), "all"):
        table.row(
            name, *(f"{of(shares[name, backup]):.1%}" for backup in (False, True) for of in (fmean, min))
        )
    print(f"{len(faults)} faults", *faults, sep="\n")
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
