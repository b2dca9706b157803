"""What the chat and its mind use when asleep."""

import time

from benchmarks import table
from benchmarks.processes import cpu_seconds, megabytes, until_quiet
from tests.support.terminal import Terminal

SECONDS = 60


def run(model: str, threads: int, trials: int) -> None:
    with Terminal("--model", model, dreams__idle_seconds=0.2, model__max_reply_tokens=16) as terminal:
        terminal.wait(lambda: "ready" in terminal.status)
        terminal.say("I spent the weekend sailing to a lighthouse with my brother.")
        terminal.wait("dreaming on", seconds=3600)
        terminal.wait(lambda: "asleep" in terminal.status, seconds=3600)
        until_quiet()
        began, before = time.monotonic(), cpu_seconds()
        terminal.drain(SECONDS)
        share, sizes = (cpu_seconds() - before) / (time.monotonic() - began), megabytes()
    table.heading("Asleep", "", "/ target")
    table.row("Of one core, where the target is 1%", f"{share:.2%}", share / 0.01)
    for name, size in sizes.items():
        table.row(f"Memory of the {name}", f"{size:,.0f} MB")
