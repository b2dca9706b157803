"""From Enter to the first token, late in a conversation."""

import asyncio
import itertools
import os
import time
import tomllib
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from statistics import fmean, median

from benchmarks import llama_server, table
from benchmarks.homes import LIVES, prompts
from benchmarks.processes import until_quiet
from psyche.cli import connect
from psyche.clients.client import Client
from psyche.config import load_settings
from psyche.home import Home
from psyche.types.calls import Options
from psyche.types.events import PromptProgress, Recalled, TextDelta

KEY_SECONDS, ENTER_SECONDS = 0.2, 0.3
EARLIER_TURNS, REPLY_TOKENS = 19, 16
FILLER = "The ferry left at dawn, and the gulls followed it a long way out to sea. " * 5
_REREADINGS = 2
"""The trials in which llama-server reads the whole conversation again, which is slow and varies little."""
LEFT_TOKENS = 16
"""The work ahead was used if no more than these were left: a last word and the template's frame."""


class Chat:
    def __init__(self, client: Client, episode: str) -> None:
        self.client, self.episode = client, episode
        self.unread = 0
        self.noted = False

    async def turn(self, text: str, *, typed: bool = False) -> float:
        """Ends when the mind has nothing left to do, as it would while the user reads the reply."""
        for length in range(1, len(text) + 1) if typed else ():
            await asyncio.sleep(KEY_SECONDS)
            await self.client.draft(self.episode, text[:length], Options())
        await asyncio.sleep(ENTER_SECONDS * typed)
        began, first = time.monotonic(), None
        message_id = await self.client.send(self.episode, text, "benchmark")
        async with aclosing(self.client.respond(message_id, Options())) as events:
            async for event in events:
                if isinstance(event, PromptProgress):
                    self.unread = event.total
                elif isinstance(event, Recalled):
                    self.noted = bool(event.excerpts)
                elif isinstance(event, TextDelta):
                    first = first or time.monotonic()
        first = first or time.monotonic()
        await self.settle()
        return first - began

    async def settle(self) -> None:
        await self.client.set_active_episode(self.episode, Options())
        await self.client.memory.wait_for_index(even_if_empty=True)
        await asyncio.to_thread(until_quiet)


@asynccontextmanager
async def resumed(model: str) -> AsyncIterator[Chat]:
    home, quiet = (
        Home.locate(),
        {"PSYCHE_MODEL__MAX_REPLY_TOKENS": str(REPLY_TOKENS), "PSYCHE_DREAMS__ENABLED": "false"},
    )
    async with connect.to_home(
        home, load_settings(home.config, os.environ | quiet, model), model_required=True
    ) as client:
        chat = Chat(client, await client.open_episode())
        await chat.settle()
        yield chat


async def measure(model: str, bare: llama_server.Chat, trials: int) -> dict[str, list[float]]:
    """The two take turns, so that a slow spell of the machine's falls on both."""
    facts, questions = zip(*(line.split(" | ") for line in prompts("paraphrases")), strict=True)
    life = tomllib.loads((LIVES / "parent.toml").read_text())
    known = [*facts, *(text for day in life["days"] for text in day["says"])]
    requests = (probe["says"] for probe in life["probes"] if probe["group"] == "unasked")
    kinds = (questions, itertools.cycle(requests), prompts("unrelated"))
    texts = (text for three in zip(*kinds, strict=False) for text in three)
    figures, few = defaultdict(list), max(1, trials // 5)

    def theirs(text: str) -> float:
        seconds = bare.turn(text, REPLY_TOKENS).first_token_seconds
        until_quiet()
        return seconds

    async with resumed(model) as chat:
        for fact in known:
            await chat.client.memory.add(fact)
        await chat.settle()
        for number in range(EARLIER_TURNS):
            await chat.turn(text := f"Day {number}. {FILLER}")
            theirs(text)
        for text in itertools.islice(texts, trials):
            figures["typed"].append(await chat.turn(text, typed=True))
            figures["unread"].append(chat.unread)
            figures["noted"].append(chat.noted)
            figures["cached"].append(theirs(text))
        for _ in range(few):
            figures["pasted"].append(await chat.turn(next(texts)))
            await chat.client.dream()
            await asyncio.to_thread(until_quiet)  # Sleep ends by reading a profile that it has changed.
            figures["after a dream"].append(await chat.turn(next(texts)))
    for number in range(few):
        async with resumed(model) as chat:
            figures["after a restart"].append(await chat.turn(text := next(texts)))
        if number < _REREADINGS:
            bare.history[0]["content"] += f"\n{facts[number]}"
            figures["in the system prompt"].append(theirs(text))
    return figures


def run(model: str, threads: int, trials: int) -> None:
    with llama_server.serving(model, threads) as bare:
        figures = asyncio.run(measure(model, bare, trials))
    table.heading("Enter to first token, from turn 20", "median", "p95", "ratio", "of p95s")
    rows = {
        "llama-server, no memory": "cached",
        **{f"Psyche, {name}": name for name in ("typed", "pasted", "after a dream", "after a restart")},
        "llama-server, memories in the system prompt": "in the system prompt",
    }
    for label, name in rows.items():
        ratios = (figure(figures[name]) / figure(figures["cached"]) for figure in (median, table.p95))
        table.row(label, *table.times(figures[name]), *ratios)
    used = fmean(unread <= LEFT_TOKENS for unread in figures["unread"])
    table.row("Typed turns that used the work ahead", f"{used:.0%}")
    table.row("Typed turns that recalled something", f"{fmean(figures['noted']):.0%}")
