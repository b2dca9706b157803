"""Tokens a second, from a command and with the chat drawing."""

import itertools
import re
from collections.abc import Callable

from benchmarks import llama_server, table
from benchmarks.processes import until_quiet
from psyche.home import Home
from tests.support.commands import psyche
from tests.support.terminal import Terminal

TOKENS = 200
SUBJECTS = (
    "three dragons who run a bakery",
    "a lighthouse keeper",
    "the first rain on Mars",
    "a lost violin",
)


def logged() -> list[tuple[int, float]]:
    """Each reply's tokens and seconds."""
    found = re.findall(r"reply=(\d+) tokens in ([\d.]+) s", Home.locate().log.read_text())
    return [(int(tokens), float(seconds)) for tokens, seconds in found]


def run(model: str, threads: int, trials: int) -> None:
    settings = {"model__max_reply_tokens": TOKENS, "tools__enabled": False, "dreams__enabled": False}
    with (
        llama_server.serving(model, threads) as bare,
        Terminal("--model", model, **settings) as terminal,
    ):

        def theirs(text: str) -> tuple[int, float]:
            del bare.history[1:]
            reply = bare.turn(text, TOKENS)
            return reply.tokens, reply.writing_seconds

        def headless(text: str) -> tuple[int, float]:
            with terminal.suspended():  # It keeps the mind running, and would draw its status.
                psyche("ask", "--new", text, **settings)
            return logged()[-1]

        def drawn(text: str) -> tuple[int, float]:
            before = len(logged())
            terminal.say(f"/new\r{text}")
            while len(logged()) == before:
                terminal.drain(0.25)
            return logged()[-1]

        terminal.wait(lambda: "ready" in terminal.status)
        cases: dict[str, Callable[[str], tuple[int, float]]] = {
            "llama-server": theirs,
            "Psyche, headless": headless,
            "Psyche, with the chat drawing": drawn,
        }
        replies: dict[str, list[tuple[int, float]]] = {name: [] for name in cases}
        for subject in itertools.islice(itertools.cycle(SUBJECTS), max(1, trials // 2)):
            for name, case in cases.items():
                terminal.drain(0.25)
                until_quiet()
                replies[name].append(case(f"Write a very long story about {subject}."))
    rates = [sum(n for n, _ in found) / sum(seconds for _, seconds in found) for found in replies.values()]
    table.heading("Writing", "tokens/s", "ratio", "at least")
    for name, rate, target in zip(cases, rates, ("", 0.95, 0.85), strict=True):
        table.row(name, f"{rate:.1f}", rate / rates[0], target)
