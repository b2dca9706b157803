"""kill -9 at random moments. Whatever was acknowledged must be there afterwards. See docs/benchmarks.md."""

import argparse
import asyncio
import itertools
import json
import os
import random
import tempfile
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.homes import pulled
from benchmarks.processes import exceptions, orphans, parts
from psyche.cli import connect
from psyche.clients.client import Client
from psyche.config import load_settings
from psyche.home import Home
from psyche.types.calls import Options
from psyche.types.errors import PsycheError
from psyche.types.messages import EVERYTHING
from tests.support.minds import files_with
from tests.support.terminal import Terminal

SETTINGS = {"PSYCHE_MODEL__CONTEXT_TOKENS": "768", "PSYCHE_MODEL__MAX_REPLY_TOKENS": "12"}
"""So small a window is compacted every few turns."""


class Run:
    def __init__(self, client: Client, model: str, folder: Path, seed: int) -> None:
        self.client, self.model, self.folder, self.random = client, model, folder, random.Random(seed)
        self.seen: set[psutil.Process] = set()
        self.kept: dict[str, str] = {}
        self.forgotten: set[str] = set()

    def sentence(self) -> tuple[str, str]:
        word = "".join(self.random.choices("bcdfghjklmnpqrtvwxz", k=12))
        return word, f"The parcel marked {word} went out with the ferry at dawn, and the gulls followed it."

    async def chat(self) -> None:
        episode = await self.client.open_episode()
        await self.client.set_active_episode(episode, Options())
        word, text = self.sentence()
        message_id = await self.client.send(episode, text, "benchmark")
        self.kept[word] = text
        async for _ in self.client.respond(message_id, Options()):
            pass

    async def compact(self) -> None:
        await self.chat()
        await asyncio.sleep(0.5)

    async def import_file(self) -> None:
        lines = dict(self.sentence() for _ in range(20))
        path = self.folder / "in.jsonl"
        path.write_text("\n".join(json.dumps({"role": "user", "content": text}) for text in lines.values()))
        async for _ in self.client.memory.import_file(path):
            pass
        path.unlink()
        self.kept |= lines
        await asyncio.sleep(0.2)

    async def index(self) -> None:
        await self.import_file()
        await self.client.memory.wait_for_index()

    async def forget(self) -> None:
        await self.import_file()
        word = self.random.choice(sorted(self.kept))
        del self.kept[word]  # Until it is acknowledged, it may or may not be gone.
        await self.client.memory.forget(
            [
                candidate.id
                for candidate in await self.client.memory.forget_candidates_for_text(word)
                if word in candidate.text
            ]
        )
        self.forgotten.add(word)

    def kill_the_screen(self) -> None:
        """A message is acknowledged once it has moved from the draft to the transcript."""
        word, text = self.sentence()
        with Terminal("--model", self.model, environment=SETTINGS) as terminal:
            terminal.wait("Say something")
            terminal.say(text)
            terminal.wait(lambda: word in terminal.text and "Say something" in terminal.text)
            self.kept[word] = text
            terminal.drain(self.random.uniform(0, 0.5))
            self.seen.update(parts().values())
            terminal.process.kill()

    async def kill_one(self, victim: str, work: Callable[[], Awaitable[None]]) -> None:
        if work == self.index:  # So that the kill can fall among its writes, and not in its slow start.
            with suppress(PsycheError):
                await self.client.memory.wait_for_index(even_if_empty=True)

        pause = 0.01

        async def keep_at_it() -> None:
            while True:
                with suppress(PsycheError):
                    await work()
                await asyncio.sleep(pause)

        task = asyncio.create_task(keep_at_it())
        await asyncio.sleep(self.random.uniform(0.2, 2))
        async with asyncio.timeout(300):
            while victim not in (alive := parts()):
                pause = 2  # Or thousands of messages pile up while the victim starts, each to be checked.
                with suppress(PsycheError):
                    await self.client.set_active_episode(
                        episode := await self.client.open_episode(), Options()
                    )
                    await self.client.context(episode, Options())  # Tries a failed load again.
                await asyncio.sleep(0.05)
        self.seen.update(alive.values())
        with suppress(psutil.NoSuchProcess):
            alive[victim].kill()
        await asyncio.sleep(0.2)
        task.cancel()
        with suppress(asyncio.CancelledError, PsycheError):
            await task

    async def faults(self) -> list[str]:
        memory = self.client.memory
        await memory.wait_for_index()
        texts = {one.text for one in await memory.latest(EVERYTHING)}
        faults = [f"lost: {word}" for word, text in self.kept.items() if text not in texts]
        faults += [f"back: {word}" for word in self.forgotten if any(word in text for text in texts)]
        faults += [f"in a file: {word}" for word in self.forgotten if files_with(self.folder, word)]
        for word in self.kept:
            if not any(word in hit.excerpt.text for hit in await memory.search(word, 5)):
                faults.append(f"not found: {word}")
        return faults + ["the index is broken"] * ((await self.client.status()).index != "ready")


async def survive(home: Home, model: str, kills: int, seed: int) -> tuple[Counter[str], int, list[str]]:
    """What was killed during what, how many messages were acknowledged, and what went wrong."""
    tally = Counter[str]()
    async with connect.to_home(
        home, load_settings(home.config, os.environ | SETTINGS, model), model_required=True
    ) as client:
        run = Run(client, model, home.data, seed)
        works = (run.chat, run.compact, run.import_file, run.index, run.forget)
        cases = [
            *itertools.product(("host", "model worker", "index worker", "statement worker"), works),
            ("screen", run.chat),
        ]
        run.random.shuffle(cases)
        for victim, work in itertools.islice(itertools.cycle(cases), kills):
            await (
                asyncio.to_thread(run.kill_the_screen) if victim == "screen" else run.kill_one(victim, work)
            )
            tally.update([victim, work.__name__])
        faults = await run.faults()
        run.seen.update(parts().values())
    return tally, len(run.kept), faults + orphans(run.seen) + exceptions(home)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="tiny")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PSYCHE_HOME"] = folder
        tally, kept, faults = asyncio.run(
            survive(Home.locate(), pulled(options.model), options.kills, options.seed)
        )
    print(
        f"{options.kills} kills: {dict(tally)}",
        f"{kept:,} acknowledged, {len(faults)} faults",
        *faults,
        sep="\n",
    )
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
