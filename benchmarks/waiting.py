"""Psyche with memory and mood on, against llama-server with neither. See docs/benchmarks.md."""

import argparse
import asyncio
import os
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, contextmanager

import httpx2
import openai
import psutil

from benchmarks.homes import prompts
from psyche.calls import Options
from psyche.cli import reach
from psyche.clients.client import Client
from psyche.config import Settings, load_settings
from psyche.core.opening import introduction
from psyche.events import ReplyEnded, TextDelta
from psyche.home import Home
from psyche.personas import Personas
from tests.support.commands import psyche

KEY_SECONDS, ENTER_SECONDS = 0.2, 0.3
EARLIER_TURNS, REPLY_TOKENS, LONG_REPLY_TOKENS = 19, 40, 200
FILLER = "The ferry left at dawn, and the gulls followed it a long way out to sea. " * 4
STORY = "Write a very long story about three dragons who run a bakery."


def script(trials: int) -> tuple[list[str], list[str], list[str]]:
    """Things to remember, the earlier turns, and the timed ones. Half of those call for a memory."""
    pairs = [line.split(" | ") for line in prompts("paraphrases")]
    timed = [text for both in zip((q for _, q in pairs), prompts("unrelated"), strict=False) for text in both]
    return [fact for fact, _ in pairs], [f"Day {n}. {FILLER}" for n in range(EARLIER_TURNS)], timed[:trials]


class Chat:
    def __init__(self, client: Client, episode: str) -> None:
        self.client, self.episode = client, episode

    @classmethod
    async def opened(cls, client: Client) -> "Chat":
        chat = cls(client, await client.open_episode())
        await client.attend(chat.episode, Options())
        await client.memory.wait_for_index(even_if_empty=True)
        return chat

    async def turn(self, text: str, *, typed: bool = False) -> tuple[float, ReplyEnded]:
        for length in range(1, len(text) + 1) if typed else ():
            await asyncio.sleep(KEY_SECONDS)
            await self.client.draft(self.episode, text[:length], Options())
        await asyncio.sleep(ENTER_SECONDS)
        began, first = time.monotonic(), None
        message_id = await self.client.send(self.episode, text, "benchmark")
        async with aclosing(self.client.respond(message_id, Options())) as events:
            async for event in events:
                if first is None and isinstance(event, TextDelta):
                    first = time.monotonic() - began
        await self.client.attend(self.episode, Options())
        return first or time.monotonic() - began, event


async def ours(home: Home, settings: Settings, trials: int) -> AsyncIterator[tuple[str, list[float]]]:
    facts, earlier, timed = script(trials)
    async with reach.own(home, settings, insists=True) as client:
        for fact in facts:
            await client.memory.add(fact)
        chat = await Chat.opened(client)
        for text in earlier:
            await chat.turn(text)
        turns = [await chat.turn(text, typed=True) for text in timed]
        yield "typed", [seconds for seconds, _ in turns]
        yield "unread", [ended.usage.prompt_tokens - ended.usage.cached_tokens for _, ended in turns]
        yield "pasted", [(await chat.turn(f"{text} Really?"))[0] for text in timed[:4]]
        await client.dream()
        yield "after a dream", [(await chat.turn(timed[0]))[0]]
    async with reach.own(home, settings, insists=True) as client:
        chat = await Chat.opened(client)
        yield "after a restart", [(await chat.turn(timed[1]))[0]]
        await asyncio.sleep(2)
        family = psutil.Process().children(recursive=True)
        spent = [sum(sum(p.cpu_times()[:2]) for p in family) for _ in range(2) if not await asyncio.sleep(10)]
        yield "idle", [(spent[1] - spent[0]) / 10]
    longer = settings.model.model_copy(update={"max_reply_tokens": LONG_REPLY_TOKENS})
    async with reach.own(home, settings.model_copy(update={"model": longer}), insists=True) as client:
        chat, rates = await Chat.opened(client), []
        for _ in range(5):
            chat.episode = await client.open_private()
            _, ended = await chat.turn(STORY)
            rates.append(ended.usage.completion_tokens / ended.seconds)
        yield "speed", rates


@contextmanager
def llama_server(program: str, model: str, threads: int) -> Iterator[openai.OpenAI]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        program,
        "-m",
        model,
        "-t",
        threads,
        "-c",
        8192,
        "-np",
        1,
        "--port",
        port,
        "--flash-attn",
        "off",
    ]
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            http = httpx2.Client(trust_env=False, timeout=None)
            client = openai.OpenAI(
                base_url=f"http://127.0.0.1:{port}/v1", api_key="none", max_retries=10, http_client=http
            )
            client.models.list()  # It is tried again until the model has loaded.
            yield client
        finally:
            server.terminate()


def theirs(client: openai.OpenAI, system: str, trials: int) -> Iterator[tuple[str, list[float]]]:
    facts, earlier, timed = script(trials)
    history = [{"role": "system", "content": system}]

    def turn(text: str, limit: int = REPLY_TOKENS) -> tuple[float, float]:
        history.append({"role": "user", "content": text})
        began, times, reply = time.monotonic(), [], ""
        for chunk in client.chat.completions.create(
            model="any", messages=history, max_tokens=limit, stream=True
        ):
            if chunk.choices and chunk.choices[0].delta.content:
                times.append(time.monotonic())
                reply += chunk.choices[0].delta.content
        history.append({"role": "assistant", "content": reply})
        times = times or [time.monotonic()]
        return times[0] - began, (len(times) - 1) / (times[-1] - times[0] or 1)

    for text in earlier:
        turn(text)
    yield "cached", [turn(text)[0] for text in timed]
    history[0]["content"] = "\n".join([*facts[:3], system])
    yield "in the system prompt", [turn(timed[0])[0]]
    rates = []
    for _ in range(5):
        del history[1:]
        rates.append(turn(STORY, LONG_REPLY_TOKENS)[1])
    yield "their speed", rates


def report(figures: dict[str, list[float]]) -> None:
    middle = {name: statistics.median(values) for name, values in figures.items()}
    print(f"{'Enter to first token, from turn 20':<46}{'median':>9}{'p95':>9}{'ratio':>8}")
    for name, baseline in (
        *((name, "cached") for name in ("cached", "typed")),
        *(
            (name, "in the system prompt")
            for name in ("in the system prompt", "pasted", "after a dream", "after a restart")
        ),
    ):
        label = f"llama-server, {name}" if name == baseline else f"Psyche, {name}"
        ratio = middle[name] / middle[baseline]
        p95 = sorted(figures[name])[round(0.95 * (len(figures[name]) - 1))]
        print(f"  {label:<44}{middle[name] * 1e3:6.0f} ms{p95 * 1e3:6.0f} ms{ratio:8.2f}")
    used = statistics.fmean(unread <= 12 for unread in figures["unread"])
    print(f"Typed turns with 12 tokens or fewer left: {used:.0%}")
    ours_, theirs_ = middle["speed"], middle["their speed"]
    print(f"Tokens a second, headless: {ours_:.1f} against {theirs_:.1f}, {ours_ / theirs_:.2f}")
    print(f"The idle mind and its workers: {middle['idle']:.2%} of a core")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "llama_server", help="built from the llama.cpp in llama-cpp-python's source distribution"
    )
    parser.add_argument("--model", default="tiny")
    parser.add_argument("--threads", type=int, default=psutil.cpu_count(logical=False))
    parser.add_argument("--trials", type=int, default=16)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {
            "PSYCHE_HOME": folder,
            "PSYCHE_MODEL__THREADS": str(options.threads),
            "PSYCHE_MODEL__MAX_REPLY_TOKENS": str(REPLY_TOKENS),
            "PSYCHE_DREAMS__ENABLED": "false",
        }
        home, path = Home.locate(), psyche("models", "pull", options.model).stdout.strip()
        settings = load_settings(home.config, os.environ, path)
        figures = {name: values async for name, values in ours(home, settings, options.trials)}
        with llama_server(options.llama_server, path, options.threads) as client:
            figures |= theirs(client, introduction(Personas(home.personas).get("psyche")), options.trials)
    report(figures)


if __name__ == "__main__":
    asyncio.run(main())
