"""kill -9 at random moments. Whatever was acknowledged must be there afterwards. See docs/benchmarks.md."""

import argparse
import asyncio
import json
import os
import random
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from psyche.calls import Options
from psyche.cli import reach
from psyche.clients.client import Client
from psyche.config import load_settings
from psyche.errors import PsycheError
from psyche.home import Home
from psyche.messages import EVERYTHING

VICTIMS = ("psyche.host", "psyche.elpis.llama.worker", "psyche.mnemosyne.indexer.worker")
SETTINGS = {"PSYCHE_MODEL__CONTEXT_TOKENS": "768", "PSYCHE_MODEL__MAX_REPLY_TOKENS": "12"}
"""So small a window is compacted every few turns."""


class Run:
    def __init__(self, client: Client, folder: Path, seed: int) -> None:
        self.client, self.folder, self.random = client, folder, random.Random(seed)
        self.kept: dict[str, str] = {}
        self.forgotten: set[str] = set()

    def sentence(self) -> tuple[str, str]:
        word = "".join(self.random.choices("bcdfghjklmnpqrtvwxz", k=12))
        return word, f"The parcel marked {word} went out with the ferry at dawn, and the gulls followed it."

    async def chat(self) -> None:
        episode = await self.client.open_episode()
        word, text = self.sentence()
        message_id = await self.client.send(episode, text, "benchmark")
        self.kept[word] = text
        async for _ in self.client.respond(message_id, Options()):
            pass
        await self.client.attend(episode, Options())

    async def compact(self) -> None:
        await self.chat()
        await asyncio.sleep(0.5)

    async def bring_in(self) -> None:
        lines = dict(self.sentence() for _ in range(20))
        path = self.folder / "in.jsonl"
        path.write_text("\n".join(json.dumps({"role": "user", "content": text}) for text in lines.values()))
        async for _ in self.client.memory.bring_in(path):
            pass
        self.kept |= lines
        await asyncio.sleep(0.2)

    async def index(self) -> None:
        await self.bring_in()
        await self.client.memory.wait_for_index()

    async def forget(self) -> None:
        await self.bring_in()
        word = self.random.choice(sorted(self.kept))
        del self.kept[word]  # Until it is acknowledged, it may or may not be gone.
        await self.client.memory.forget(
            [trace.id for trace in await self.client.memory.traces_of_text(word) if word in trace.text]
        )
        self.forgotten.add(word)

    async def kill_one(self) -> tuple[str, str]:
        work = self.random.choice([self.chat, self.compact, self.bring_in, self.index, self.forget])
        if work == self.index:
            await self.client.memory.wait_for_index(even_if_empty=True)

        async def keep_at_it() -> None:
            while True:
                with suppress(PsycheError):
                    await work()
                await asyncio.sleep(0.01)

        task = asyncio.create_task(keep_at_it())
        await asyncio.sleep(self.random.uniform(0.2, 2))
        while not (alive := _victims()):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        with suppress(psutil.NoSuchProcess):
            alive[name := self.random.choice(sorted(alive))].kill()
        await asyncio.sleep(0.2)
        task.cancel()
        with suppress(asyncio.CancelledError, PsycheError):
            await task
        return work.__name__, name

    async def faults(self) -> list[str]:
        memory = self.client.memory
        await memory.wait_for_index()
        texts = {one.text for one in await memory.latest(EVERYTHING)}
        faults = [f"lost: {word}" for word, text in self.kept.items() if text not in texts]
        faults += [f"back: {word}" for word in self.forgotten if any(word in text for text in texts)]
        for word in self.kept:
            if not any(word in hit.excerpt.text for hit in await memory.search(word, 5)):
                faults.append(f"not found: {word}")
        return faults + ["the index is broken"] * ((await self.client.status()).index != "ready")


def _victims() -> dict[str, psutil.Process]:
    found = {}
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            found |= {name: process for name in VICTIMS if name in process.cmdline()}
    return found


async def survive(home: Home, model: str, kills: int, seed: int) -> tuple[Counter[str], int, list[str]]:
    """What was killed during what, how many messages were acknowledged, and what went wrong."""
    tally = Counter[str]()
    async with reach.own(
        home, load_settings(home.config, os.environ | SETTINGS, model), insists=True
    ) as client:
        run = Run(client, home.data, seed)
        for _ in range(kills):
            tally.update(await run.kill_one())
        faults = await run.faults()
    return tally, len(run.kept), faults + [f"left running: {name}" for name in _victims()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="tiny")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PSYCHE_HOME"] = folder
        tally, kept, faults = asyncio.run(survive(Home.locate(), options.model, options.kills, options.seed))
    print(
        f"{options.kills} kills: {dict(tally)}",
        f"{kept:,} acknowledged, {len(faults)} faults",
        *faults,
        sep="\n",
    )
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
