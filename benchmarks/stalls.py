"""How long one client's heavy request makes another client wait. See docs/benchmarks.md."""

import argparse
import asyncio
import json
import multiprocessing
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import aclosing, contextmanager
from multiprocessing.connection import Connection
from pathlib import Path

import httpx2

from benchmarks import made_up_vaults, table
from benchmarks.homes import prompts, pulled
from psyche.cli import connect
from psyche.clients.client import Client
from psyche.config import Settings, load_settings
from psyche.home import Home
from psyche.types.calls import Options
from psyche.types.events import PartStarted
from psyche.types.messages import EVERYTHING

TARGET_SECONDS = 0.1
_PING_SECONDS = 0.02
_EPISODE_MESSAGES = 20

Request = Callable[[], Awaitable[object]]


def ping(settings: Settings, api: str, pipe: Connection) -> None:
    """The other client, in a process of its own. When asked, it reports its longest waits since last time."""
    longest = {"host": 0.0, "server": 0.0}

    async def keep_asking(whom: str, request: Request) -> None:
        while True:
            began = time.perf_counter()
            await request()
            longest[whom] = max(longest[whom], time.perf_counter() - began)
            await asyncio.sleep(_PING_SECONDS)

    async def run() -> None:
        async with (
            connect.to_home(Home.locate(), settings, model_required=False) as client,
            httpx2.AsyncClient(trust_env=False) as http,
        ):
            asking = asyncio.gather(
                keep_asking("host", client.status), keep_asking("server", lambda: http.get(f"{api}/models"))
            )
            await asyncio.sleep(1)
            while await asyncio.to_thread(pipe.recv):
                pipe.send(list(longest.values()))
                longest.update(host=0.0, server=0.0)
            asking.cancel()
            await asyncio.wait([asking])
            asking.exception()

    asyncio.run(run())


@contextmanager
def serving(model: str) -> Iterator[str]:
    """Yields the address of the OpenAI API."""
    command = [sys.executable, "-m", "psyche", "serve", "--http-port", "0", "--model", model]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+/v1", server.stderr.readline())[0]
        finally:
            server.terminate()


async def drained(stream: AsyncIterator[object]) -> None:
    """A long text would take hours to work through, so the stream is left at its second part."""
    async with aclosing(stream):
        async for event in stream:
            if isinstance(event, PartStarted) and event.number > 1:
                return


def requests(client: Client, api: str, messages: int, folder: Path) -> dict[str, Request]:
    chance = random.Random(0)
    words = " ".join(prompts("paraphrases") + prompts("mood") + prompts("unrelated")).split()

    def text(length: int) -> str:
        return " ".join(chance.choices(words, k=length)) + "."

    lines = (
        {"episode": n // _EPISODE_MESSAGES, "role": ("user", "assistant")[n % 2], "content": text(25)}
        for n in range(messages)
    )
    (history := folder / "history.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    megabyte = text(250_000)[:1_000_000]

    alone = [{"role": "user", "content": text(8)} for _ in range(50_000)]
    answered = [turn for asked in alone for turn in (asked, {"role": "assistant", "content": "I see."})][:-1]

    async def post(turns: list[dict]) -> None:
        async with httpx2.AsyncClient(trust_env=False, timeout=None) as http:
            response = await http.post(
                f"{api}/chat/completions", json={"model": "psyche-local", "messages": turns}
            )
        assert response.status_code == 200 or "maximum context length" in response.text

    async def say(message: str) -> None:
        message_id = await client.send(await client.open_episode(), message, "benchmark")
        await drained(client.respond(message_id, Options()))

    async def forget() -> None:
        await client.memory.forget([(await client.memory.latest(EVERYTHING, 500))[-1].id])

    vault = made_up_vaults.write(folder / "vault", made_up_vaults.many_notes(2000))

    async def add_notes() -> None:
        await client.documents.add(vault)
        async with aclosing(client.documents.progress()) as steps:
            async for step in steps:
                if step.step == "Embedding":
                    return

    return {
        "Nothing": lambda: asyncio.sleep(2),
        f"Importing {messages:,} messages": lambda: drained(client.memory.import_file(history)),
        "An ordinary turn": lambda: say("What did I tell you about my sister and her job?"),
        "A message of 1 MB": lambda: say(megabyte),
        "Listing every memory": lambda: client.memory.latest(EVERYTHING),
        "Listing episodes": lambda: client.history.episodes("", 200),
        "Searching episodes": lambda: client.history.episodes("my work", 200),
        "Exporting": lambda: drained(client.memory.export()),
        "Finding what to forget": lambda: client.memory.forget_candidates_for_text("my sister"),
        "Forgetting a message": forget,
        "A request of 50,000 user turns": lambda: post(alone),
        "The same, each with a reply": lambda: post(answered),
        "Adding 2,000 notes": add_notes,
        "Removing them": lambda: client.documents.remove(vault),
        "Wiping": client.memory.wipe,
    }


async def measure(model: str, api: str, messages: int, folder: Path) -> None:
    home = Home.locate()
    settings = load_settings(home.config, os.environ, model)
    async with connect.to_home(home, settings, model_required=True) as client:
        ours, theirs = multiprocessing.Pipe()
        other = multiprocessing.get_context("spawn").Process(target=ping, args=(settings, api, theirs))
        other.start()
        await client.memory.wait_for_index(even_if_empty=True)
        table.heading("The longest wait of another client, during", "takes", "host", "/ 100 ms", "server")
        try:
            for name, request in requests(client, api, messages, folder).items():
                ours.send(True)
                ours.recv()
                began = time.perf_counter()
                await request()
                seconds = time.perf_counter() - began
                await asyncio.sleep(1)  # For any work that the request left to the background.
                ours.send(True)
                host, server = ours.recv()
                table.row(
                    name,
                    f"{seconds:.1f} s",
                    f"{host * 1e3:.0f} ms",
                    host / TARGET_SECONDS,
                    f"{server * 1e3:.0f} ms",
                )
        finally:
            ours.send(False)
            other.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="tiny")
    parser.add_argument("--messages", type=int, default=20_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # One thread leaves a core for the host, so that the waits are its own and not the scheduler's.
        os.environ |= {
            "PSYCHE_HOME": folder,
            "PSYCHE_MODEL__THREADS": "1",
            "PSYCHE_MODEL__MAX_REPLY_TOKENS": "8",
        }
        os.environ |= {"PSYCHE_MODEL__CONTEXT_TOKENS": "1024", "PSYCHE_DREAMS__ENABLED": "false"}
        os.environ["PSYCHE_SERVER__REQUIRE_KEY"] = "false"
        with serving(model := pulled(options.model)) as api:
            asyncio.run(measure(model, api, options.messages, Path(folder)))


if __name__ == "__main__":
    main()
