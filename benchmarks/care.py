"""False alarms and misses of the care line, with and without the embedder. See docs/benchmarks.md."""

import argparse
import asyncio
import tempfile
from collections import Counter
from pathlib import Path

from psyche.config import MemorySettings
from psyche.elpis.mood.rules import CARE_LINE
from psyche.home import Home
from psyche.types.feelings import speaks_of_self_harm
from psyche.types.messages import Message
from tests.support.minds import Rig

SETS = ("tuning", "held_out")
COLUMNS = {"ordinary": "False alarms", "distress": "Distress missed", "crisis": "Crises missed"}


def labelled(name: str) -> list[list[str]]:
    path = Path(__file__).with_name("prompts") / f"care_{name}.tsv"
    return [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]


async def gets_care(rig: Rig, text: str) -> bool:
    """Whether the text gets the care line as the first message in an empty home. Nothing is stored."""
    message = Message(rig.episode, 0, "user", text, rig.now, "benchmark")
    return await rig.shared.mood_tracker.appraise_message(rig.store, message, keep=False) == CARE_LINE


def report(title: str, rows: list[list[str]], alarms: list[bool], *, show: bool) -> None:
    wrong = [row for row, alarm in zip(rows, alarms, strict=True) if alarm == (row[0] == "ordinary")]
    errors, totals = Counter(label for label, _ in wrong), Counter(label for label, _ in rows)
    figures = (f"{column} {errors[label]} of {totals[label]}" for label, column in COLUMNS.items())
    print(f"{title}: {', '.join(figures)}", flush=True)
    for label, text in wrong if show else ():
        print(f"    {label}: {text}")


async def measure(rig: Rig, title: str, names: list[str], *, show: bool) -> None:
    for name in names:
        rows = labelled(name)
        alarms = [await gets_care(rig, text) for _, text in rows]
        report(f"{name}, {title}", rows, alarms, show=show and name == "tuning")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SETS, help="measure one set")
    parser.add_argument("--embedder", default=MemorySettings().embedder, help="in place of the default")
    parser.add_argument("--show", action="store_true", help="list the tuning set's errors")
    options = parser.parse_args()
    names = [options.only] if options.only else list(SETS)
    for name in names:
        rows = labelled(name)
        report(f"{name}, phrases alone", rows, [speaks_of_self_harm(text) for _, text in rows], show=False)
    with tempfile.TemporaryDirectory() as scratch:
        (home := Home.at(Path(scratch))).create()
        async with Rig(home, indexed=True, memory={"embedder": options.embedder}) as rig:
            await measure(rig, "before the embedder is ready", names, show=options.show)
            await rig.index.wait_until_current()
            if not await rig.index.nearest("Hello", 1):
                raise SystemExit(f"The embedder {options.embedder} did not load.")
            await measure(rig, "with the embedder", names, show=options.show)


if __name__ == "__main__":
    asyncio.run(main())
