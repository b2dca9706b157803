"""kill -9 in the middle of a migration, backup, restore, salvage or erasure. See docs/benchmarks.md."""

import argparse
import asyncio
import itertools
import multiprocessing
import random
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from benchmarks import damage
from psyche.config import Settings
from psyche.home import Home
from psyche.mnemosyne.backups import archive, folders
from psyche.mnemosyne.database.connection import Database
from psyche.mnemosyne.recovery import restore, salvage
from psyche.types.errors import DamageError
from psyche.types.messages import EVERYTHING, now
from psyche.wiring import open_mind
from tests.support.minds import files_holding

FORMAT_1 = Path(__file__).parents[1] / "tests" / "released" / "format_1" / "home"
SECRET = "The safe opens with zanzibar."
BATCH = 50
"""Kills for each seed."""


def with_mind(home: Home, work: Callable) -> object:
    async def run() -> object:
        async with open_mind(home, Settings()) as mind:
            return await work(mind.memory)

    return asyncio.run(run())


def start(home: Home) -> set[str]:
    """Starts Psyche as a user would, doing what it advises, and returns the text of every memory."""
    try:
        return {memory.text for memory in with_mind(home, lambda memory: memory.latest(EVERYTHING))}
    except DamageError:
        salvage.salvage(home, now())
        return start(home)


def backed_up_texts(home: Home, backup: Path) -> set[str]:
    with archive.opened(backup, home.data) as contents, closing(Database(contents.store)) as database:
        return set(database.column("SELECT text FROM memories"))


def migrate(home: Home) -> None:
    start(home)


def back_up(home: Home) -> None:
    archive.write(archive.contents_of(home), folders.name_automatic(home.backups, now() + timedelta(hours=1)))


def restore_oldest(home: Home) -> None:
    with archive.opened(folders.BackupFolders(home).latest_first()[-1].path, home.data) as contents:
        restore.restore(contents, home, now())


def salvage_damage(home: Home) -> None:
    salvage.salvage(home, now())


def forget(home: Home) -> None:
    async def work(memory) -> None:
        await memory.forget([match.id for match in await memory.forget_candidates_for_text("zanzibar")])

    with_mind(home, work)


def wipe(home: Home) -> None:
    with_mind(home, lambda memory: memory.wipe())


WORKS = (migrate, back_up, restore_oldest, salvage_damage, forget, wipe)


class Trials:
    def __init__(self, folder: Path) -> None:
        """The used home has two automatic backups, the later of which has everything."""
        self._used = damage.live(folder / "used", messages=100).home
        with_mind(self._used, lambda memory: memory.add(SECRET))
        self._home = Home.at(folder / "home")
        self._oldest = backed_up_texts(self._used, folders.BackupFolders(self._used).latest_first()[-1].path)
        self._seconds = {work: self._run(work, kill_after=None) for work in WORKS}
        self._texts = {work: start(self._fresh(work)) for work in WORKS}

    def kill(self, work: Callable[[Home], None], chance: random.Random) -> list[str]:
        self._run(work, kill_after=chance.uniform(0, self._seconds[work]))
        home, before = self._home, self._texts[work]
        after = start(home)
        backups = folders.made_by_psyche_in(home.backups)
        in_backups = [backed_up_texts(home, backup) for backup in backups]  # Raises if one is not whole.
        done = {restore_oldest: self._oldest, forget: before - {SECRET}, wipe: set()}.get(work, before)
        faults = {
            "it was half done": after not in (before, done),
            "the state before it is gone": work is restore_oldest and before not in (after, *in_backups),
            "erased text is in a file": work in (forget, wipe)
            and after == done
            and files_holding(home, "zanzibar"),
            "no backup is left": work is forget and not backups,
            "the store is damaged": salvage.is_needed(home),
        }
        return [f"{work.__name__}: {fault}" for fault, seen in faults.items() if seen]

    def _fresh(self, work: Callable[[Home], None]) -> Home:
        shutil.rmtree(self._home.data, ignore_errors=True)
        shutil.copytree(FORMAT_1 if work is migrate else self._used.data, self._home.data)
        if work is salvage_damage:
            damage.cut_tail(self._home, None, random.Random(0))
        return self._home

    def _run(self, work: Callable[[Home], None], kill_after: float | None) -> float:
        """In a fork, so that the kill falls in the work and not in Python's start."""
        process = multiprocessing.get_context("fork").Process(target=work, args=[self._fresh(work)])
        began = time.monotonic()
        process.start()
        process.join(kill_after)
        process.kill()
        process.join()
        assert process.exitcode <= 0, f"{work.__name__} failed by itself"
        self.was_killed = process.exitcode < 0
        return time.monotonic() - began


def survive(folder: Path, kills: int, seed: int) -> tuple[Counter[str], list[str]]:
    """What was killed, and what went wrong. A kill that comes after the work has ended is not counted."""
    trials, tally, faults = Trials(folder), Counter[str](), []
    while tally.total() < kills:
        chance = random.Random(seed)
        for work in itertools.islice(itertools.cycle(WORKS), min(BATCH, kills - tally.total())):
            faults += [f"seed {seed}, {fault}" for fault in trials.kill(work, chance)]
            tally[work.__name__] += trials.was_killed
        seed += 1
    return tally, faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tally, faults = survive(Path(folder), options.kills, options.seed)
    print(f"{options.kills} kills: {dict(tally)}", f"{len(faults)} faults", *faults, sep="\n")
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
