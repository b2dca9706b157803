"""The real app, used hard for a long time. See docs/benchmarks.md."""

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from statistics import median

import httpx2

from benchmarks import table
from benchmarks.homes import prompts, pulled
from benchmarks.processes import exceptions, megabytes, orphans, parts
from benchmarks.writing import logged
from psyche.home import Home
from tests.support.terminal import CTRL_C, ESC, Terminal, query

LONG_REPLY_TOKENS = 1000
FLAT_WITHIN = 1.1
KEY = "soak"
SETTINGS = {
    "PSYCHE_MODEL__CONTEXT_TOKENS": "4096",
    "PSYCHE_MODEL__MAX_REPLY_TOKENS": "1100",
    "PSYCHE_DREAMS__IDLE_SECONDS": "3",
    "PSYCHE_DREAMS__DAILY_MINUTES": "1440",
    "PSYCHE_TOOLS__MAX_STEPS": "2",
    "PSYCHE_SERVER__API_KEY": KEY,
}
COUNTS = {
    "messages": "messages",
    "interrupts": "messages WHERE status = 'interrupted'",
    "tool calls": "tool_calls WHERE outcome NOT NULL",
    "compactions": "summaries WHERE title IS NULL",
    "dreams": "dreams",
    "facts": "facts",
    "messages from the second client": "messages WHERE origin != 'tui'",
}


class User:
    def __init__(self, terminal: Terminal, server: httpx2.Client, home: Home, seed: int) -> None:
        self.terminal, self.server, self.home, self.random = terminal, server, home, random.Random(seed)
        self.remarks = [
            *prompts("mood"),
            *(text for line in prompts("paraphrases") for text in line.split(" | ")),
        ]
        self.sent = Counter[str]()

    def count(self, name: str) -> int:
        return query(self.home, f"SELECT count(*) FROM {COUNTS[name]}")[0][0]

    def send(self, text: str) -> None:
        self.sent[text] += 1
        self.terminal.say(text)

    def wait(self, seconds: float) -> None:
        """Until every message has its answer. A model that runs on is stopped, and no command is allowed."""
        terminal, deadline = self.terminal, time.monotonic() + seconds
        busy = """SELECT 1 FROM messages WHERE streaming AND origin = 'tui'
                  UNION SELECT 1 FROM tool_calls WHERE outcome IS NULL"""
        while terminal.drain(0.7) or query(self.home, busy) or re.search("queued|y once", terminal.text):
            assert terminal.child.isalive(), "the app has crashed"
            assert time.monotonic() < deadline + 300, f"the app is stuck:\n{terminal.text}"
            if time.monotonic() > deadline or "y once" in terminal.text:
                terminal.press(ESC)

    def chat(self) -> None:
        for text in self.random.sample(self.remarks, 3):
            for word in text.split()[:-1]:
                self.terminal.press(f"{word} ")
                self.terminal.drain(0.05)
            self.terminal.say(text.split()[-1])
            self.sent[" ".join(text.split())] += 1
            self.wait(5)

    def start_afresh(self) -> None:
        """Late in an episode, `tiny` only repeats itself."""
        self.terminal.say("/new")
        self.terminal.wait("a new episode")

    def long_reply(self) -> None:
        self.start_afresh()
        self.send(
            f"Write a very long story, in twenty chapters, about {self.random.randrange(2, 99)} bakers."
        )
        self.wait(300)

    def burst(self) -> None:
        for text in self.random.sample(self.remarks, 5):
            self.send(text)
            self.terminal.drain(self.random.uniform(0, 2))
        self.wait(10)

    def tool(self) -> None:
        self.start_afresh()
        self.send(
            'Repeat exactly: <tool_call>{"name": "list_directory", "arguments": {"path": "."}}</tool_call>'
        )
        self.wait(15)

    def interrupt(self) -> None:
        for _ in range(3):
            self.send(f"Write a long story about {self.random.randrange(2, 99)} dragons.")
            self.terminal.drain(self.random.uniform(0.05, 1))
            self.terminal.press(self.random.choice([ESC, CTRL_C]))
            self.wait(1)

    def compaction(self) -> None:
        before = self.count("compactions")
        for _ in range(20):
            self.terminal.paste(text := " ".join(self.random.sample(self.remarks, 40)))
            self.terminal.say("")
            self.sent[text] += 1
            self.wait(60)  # Stopped before its reply, it would stay out of the prompt.
            self.terminal.wait(lambda: "dreaming" in self.terminal.status, 600)  # Chores come before that.
            if self.count("compactions") > before:
                return
        raise AssertionError("several windows' worth of text was never compacted")

    def dream(self) -> None:
        self.send(self.random.choice(self.remarks))
        self.wait(3)
        before = self.count("dreams")
        self.terminal.wait(lambda: self.count("dreams") > before, 600)

    def second_client(self) -> None:
        messages = [{"role": "user", "content": self.random.choice(self.remarks)}]
        request = {"model": "psyche-local", "messages": messages, "max_tokens": 30}
        with ThreadPoolExecutor() as pool:
            answer = pool.submit(self.server.post, "/chat/completions", json=request)
            self.send(self.random.choice(self.remarks))
            self.wait(5)
            self.terminal.wait(answer.done, 600)
        answer.result().raise_for_status()

    def browse(self) -> None:
        for command in ("/me", "/memory", "/mood"):
            self.terminal.say(command)
            self.terminal.wait("Esc closes")
            self.terminal.press(ESC)
            self.terminal.wait(lambda: "Esc closes" not in self.terminal.text)

    def round(self) -> None:
        acts = [self.chat, self.burst, self.interrupt, self.second_client]
        self.random.shuffle(acts)
        for act in (self.tool, self.long_reply, *acts, self.compaction, self.dream, self.browse):
            act()

    def lost(self) -> list[str]:
        rows = query(self.home, "SELECT content FROM messages WHERE role = 'user' AND origin = 'tui'")
        return [f"lost: {text}" for text in self.sent - Counter(text for (text,) in rows)]


@contextmanager
def second_client() -> Iterator[httpx2.Client]:
    command = [sys.executable, "-m", "psyche", "serve", "--http-port", "0"]
    with subprocess.Popen(command, env=os.environ | SETTINGS, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(found[0] for line in server.stderr if (found := re.search(r"http://\S+/v1", line)))
            headers = {"Authorization": f"Bearer {KEY}"}
            with httpx2.Client(base_url=address, headers=headers, trust_env=False, timeout=600) as client:
                yield client
        finally:
            server.terminate()


def endure(
    home: Home, model: str, minutes: float, seed: int
) -> tuple[dict[str, int], dict[str, list[float]], list[str]]:
    """At least one round. Returns what happened, each process's memory after each round, and the faults."""
    sizes, seen, deadline = defaultdict(list), set(), time.monotonic() + 60 * minutes
    with (
        tempfile.TemporaryDirectory() as workspace,
        Terminal("--model", model, "--workspace", workspace, environment=SETTINGS) as terminal,
    ):
        terminal.wait(lambda: "ready" in terminal.status)
        with second_client() as server:
            user = User(terminal, server, home, seed)
            while not sizes or time.monotonic() < deadline:
                user.round()
                seen.update(parts().values())
                for name, size in megabytes().items():
                    sizes[name].append(size)
        terminal.say("/quit")
        faults = [f"exit code {code}" for code in [terminal.wait_for_exit()] if code != 0]
    faults += ["a worker had to be started again"] * (len(seen) > len(sizes))
    counts = {name: user.count(name) for name in COUNTS}
    counts[f"replies of over {LONG_REPLY_TOKENS:,} tokens"] = sum(n > LONG_REPLY_TOKENS for n, _ in logged())
    return counts, sizes, faults + user.lost() + orphans(seen) + exceptions(home)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="tiny")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PSYCHE_HOME"] = folder
        counts, sizes, faults = endure(Home.locate(), pulled(options.model), options.minutes, options.seed)
    table.heading(f"In {len(sizes['host'])} rounds")
    for name, count in counts.items():
        table.row(name.capitalize(), f"{count:,}")
        faults += [f"there were no {name}"] * (not count)
    table.heading("Memory, by quarter of the run", "second", "last", "ratio")
    for name, values in sizes.items():
        quarter = max(1, len(values) // 4)
        warm, last = median(values[quarter : 2 * quarter] or values), median(values[-quarter:])
        table.row(name.capitalize(), f"{warm:,.0f} MB", f"{last:,.0f} MB", last / warm)
        faults += [f"the {name} has grown"] * (last / warm > FLAT_WITHIN)
    print(f"\n{len(faults)} faults", *faults, sep="\n")
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
