"""From a key until the model has stopped, in the real app."""

import time

import psutil

from benchmarks import table
from benchmarks.processes import parts
from tests.support.terminal import CTRL_C, ESC, Terminal

TARGET_SECONDS = 0.1
PARAGRAPH = "The ferry left at dawn, and the gulls followed it a long way out to sea. "


def time_to_stop(terminal: Terminal, key: str) -> float:
    """From the key until the worker was last seen computing."""
    worker = parts()["model worker"]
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
    terminal.wait(lambda: activity in terminal.status, seconds=3600)  # Chores come before a dream.
    terminal.drain(0.2)


def run(model: str, threads: int, trials: int) -> None:
    table.heading("Key to model stopped", "median", "p95", "p95/100 ms")
    for activity in ("reading", "replying", "dreaming"):
        idle = 1 if activity == "dreaming" else 1000
        settings = {"dreams__idle_seconds": idle, "dreams__daily_minutes": 1000, "tools__enabled": False}
        settings |= {} if activity == "replying" else {"model__max_reply_tokens": 4}
        with Terminal("--model", model, **settings) as terminal:
            terminal.wait(lambda: "ready" in terminal.status)
            times, trial = {CTRL_C: [], ESC: []}, 0
            for key, seconds in times.items():
                while len(seconds) < trials:
                    busy_with(terminal, activity, trial := trial + 1)
                    if activity in terminal.status:
                        seconds.append(time_to_stop(terminal, key))
        for name, seconds in zip(("Ctrl+C", "Esc"), times.values(), strict=True):
            table.row(f"{name} while {activity}", *table.times(seconds), table.p95(seconds) / TARGET_SECONDS)
