"""What a large vault costs: in recall of what was said, and at the start. See docs/benchmarks.md."""

import asyncio
import os
import random
import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from itertools import islice
from pathlib import Path

from benchmarks import locomo, made_up_vaults, prefeval, recall, table, unasked
from benchmarks.homes import prompts, pulled
from benchmarks.launching import time_to_type
from benchmarks.listener import listening
from tests.support.commands import psyche
from tests.support.terminal import Terminal

BESIDE_RECALL, AT_THE_START = 5000, 10_000
_LIVES, _TRIALS = 5, 7


async def home_with_notes(folder: Path, count: int) -> Path:
    """A home that has read and embedded so many notes. One that is already in the folder is used again."""
    vault, home = folder / f"vault-{count}", folder / f"home-{count}"
    if not vault.exists():
        made_up_vaults.write(vault, made_up_vaults.many_notes(count))
    async with listening(home, []) as listener:
        await (listener.read_documents() if listener.store.folders.all() else listener.follow(vault))
    return home


async def recall_figures(start: Path | None, samples: list[dict], topics: list, scratch: Path) -> dict:
    """The held-out halves of the recall benchmarks, each in a copy of the home `start`."""
    figures, chance = defaultdict(list), random.Random(0)

    def fresh() -> Path:
        shutil.rmtree(home := scratch / "home", ignore_errors=True)
        return shutil.copytree(start, home) if start else home

    pairs = [line.split(" | ") for line in prompts("paraphrases_held_out")]
    facts = [{"role": "user", "content": fact, "episode": fact} for fact, _ in pairs]
    for sample in samples:
        async with listening(fresh(), locomo.lines(sample["conversation"])) as listener:
            for question, evidence in locomo.questions(sample):
                found = {
                    hit.excerpt.memory.source_id for hit in await listener.mind.memory.search(question, 10)
                }
                figures["LoCoMo, named: search at 10"].append(len(evidence & found) / len(evidence))
        lines = [*locomo.lines(sample["conversation"], first_person=True), *facts]
        async with listening(fresh(), lines) as listener:
            for name, values in (await recall.ask_everything(listener, sample, pairs, "_held_out")).items():
                figures[f"LoCoMo: {name}"] += values
    for items, new in islice(prefeval.lives(topics, held_out=True), _LIVES):
        chat = prefeval.stretch_of_chat(samples, unasked.FEW, chance)
        async with listening(fresh(), [*chat, *prefeval.told(items, chat, chance)]) as listener:
            await unasked.ask(listener, new, unasked.FEW, figures, typed=False)
    return figures


async def crowding(folder: Path, samples: list[dict], topics: list) -> None:
    with_notes = await home_with_notes(folder, BESIDE_RECALL)
    with tempfile.TemporaryDirectory() as scratch:
        alone, beside = [
            await recall_figures(home, samples, topics, Path(scratch)) for home in (None, with_notes)
        ]
    table.heading("Recall of what was said", "alone", f"{BESIDE_RECALL:,} notes")
    for name in alone:
        table.row(name, *(f"{statistics.fmean(figures[name]):.3f}" for figures in (alone, beside)))


def starting(folder: Path) -> None:
    """Beside a home with a single note, which starts the same workers."""
    homes = [asyncio.run(home_with_notes(folder, count)) for count in (1, AT_THE_START)]
    model, times = pulled("tiny"), defaultdict(list)
    for _ in range(_TRIALS):
        for home in homes:
            os.environ["PSYCHE_HOME"] = str(home)
            began = time.monotonic()
            done = psyche("memory", "search", "when was the boiler serviced")
            times["A cold search, to its exit", home].append(time.monotonic() - began)
            assert done.stdout, done.stderr
            began = time.monotonic()
            times["Launch until typing is accepted", home].append(
                time_to_type(Terminal("--model", model), began)
            )
    table.heading("Median seconds", "1 note", f"{AT_THE_START:,}", "ratio")
    for name in dict.fromkeys(name for name, _ in times):
        few, many = (statistics.median(times[name, home]) for home in homes)
        table.row(name, few, many, many / few)


def main() -> None:
    parser = prefeval.arguments(__doc__)
    parser.add_argument("--only", choices=("crowding", "starting"))
    parser.add_argument("--keep", type=Path, help="a folder for the homes, which take 20 minutes to embed")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        if options.only != "starting":
            asyncio.run(crowding(folder, options.locomo[5:], options.prefeval))
        if options.only != "crowding":
            starting(folder)


if __name__ == "__main__":
    main()
