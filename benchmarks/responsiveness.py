"""How soon the real app stops, and how much its prompt cache saves. See docs/benchmarks.md."""

import argparse
import asyncio
import os
import statistics
import tempfile
import time
from contextlib import aclosing
from pathlib import Path

import psutil

from psyche.calls import Options
from psyche.config import load_settings
from psyche.events import TextDelta
from psyche.home import Home
from psyche.wiring import open_mind
from tests.support.commands import psyche
from tests.support.terminal import CTRL_C, ESC, Terminal

PARAGRAPH = "The ferry left at dawn, and the gulls followed it a long way out to sea. "


def time_to_stop(terminal: Terminal, key: str) -> float:
    """From the key until the worker was last seen computing."""
    worker = terminal.worker("psyche.elpis.llama.worker")
    terminal.press(key)
    pressed = last_busy = time.monotonic()
    while time.monotonic() - last_busy < 0.25:
        if worker.status() == psutil.STATUS_RUNNING:
            last_busy = time.monotonic()
        time.sleep(0.002)
    return last_busy - pressed


def busy_with(terminal: Terminal, activity: str, trial: int) -> None:
    terminal.say("/new")
    terminal.wait("a new episode")
    if activity == "reading":
        terminal.paste(f"Note {trial}. {PARAGRAPH * 220}")
        terminal.say("")
    elif activity == "replying":
        terminal.say(f"Write a very long story about {trial + 2} dragons who run a bakery.")
    else:
        terminal.say(f"I saw {trial + 2} herons by the canal this morning. Just say OK.")
    terminal.wait(lambda: activity in terminal.status)
    began = time.monotonic()
    terminal.wait(lambda: time.monotonic() - began > 0.2)


def stopping(model: str, trials: int) -> None:
    print("Key to model stopped (target: 100 ms)   median      p95   p95 / target")
    for activity in ("reading", "replying", "dreaming"):
        idle = 1 if activity == "dreaming" else 1000
        settings = {"dreams__idle_seconds": idle, "memory__enabled": False, "tools__enabled": False}
        with Terminal("--model", model, **settings) as terminal:
            terminal.wait(lambda: "ready" in terminal.status)
            for name, key in (("Ctrl+C", CTRL_C), ("Esc", ESC)):
                times = []
                while len(times) < trials:
                    busy_with(terminal, activity, len(times))
                    if activity in terminal.status:
                        times.append(time_to_stop(terminal, key))
                median, p95 = (
                    statistics.median(times),
                    statistics.quantiles(times, n=20, method="inclusive")[-1],
                )
                case = f"{name} while {activity}"
                print(f"  {case:<34} {median * 1e3:6.0f} ms {p95 * 1e3:5.0f} ms {p95 / 0.1:10.2f}")


async def first_token(model: str) -> None:
    home = Home.locate()
    quiet = {"PSYCHE_MODEL__MAX_REPLY_TOKENS": "30", "PSYCHE_DREAMS__ENABLED": "false"}
    settings = load_settings(home.config, os.environ | quiet, model)

    async def turn(client, episode: str, text: str) -> float:
        began, first = time.monotonic(), None
        message_id = await client.send(episode, text, "benchmark")
        async with aclosing(client.respond(message_id, Options())) as events:
            async for event in events:
                if first is None and isinstance(event, TextDelta):
                    first = time.monotonic() - began
        return first or time.monotonic() - began

    async with open_mind(home, settings) as client:
        episode = await client.open_episode()
        for number in range(19):
            await turn(client, episode, f"Day {number}. {PARAGRAPH * 6}")
        times = {"after a turn": await turn(client, episode, "What happened on the first day?")}
        await client.dream()
        times["after a dream"] = await turn(client, episode, "And on the second?")
        _ = [step async for step in client.models.use(model, keep=False)]  # A new worker, with no cache.
        times["with no cache"] = cold = await turn(client, episode, "And on the third?")
        print(f"First token at turn 20 ({(await client.status()).context_used:,} tokens)   time   / no cache")
    for name, seconds in times.items():
        print(f"  {name:<32} {seconds * 1e3:8.0f} ms {seconds / cold:8.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="tiny")
    parser.add_argument("--trials", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PSYCHE_HOME"] = str(Path(folder) / "home")
        pulled = psyche("models", "pull", options.model)
        if pulled.returncode:
            raise SystemExit(pulled.stderr)
        stopping(options.model, options.trials)
        asyncio.run(first_token(options.model))


if __name__ == "__main__":
    main()
