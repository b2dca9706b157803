"""Results go to standard output. Progress and errors go to standard error."""

import asyncio
import json
import os
import sys
import termios
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import asdict
from typing import TextIO

from psyche.agent.approval import Answer, Question
from psyche.events import DownloadProgress
from psyche.messages import Memory
from psyche.text import printable, unmistakable


def write(text: str, end: str = "\n") -> None:
    """A pipe gets the text exactly. A terminal gets it with its control characters made harmless."""
    print(printable(text) if sys.stdout.isatty() else text, end=end, flush=True)


def write_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def remark(text: str, end: str = "\n") -> None:
    with suppress(OSError):  # The terminal may have closed.
        print(printable(text), end=end, file=sys.stderr, flush=True)


def complain(text: str) -> None:
    remark(f"psyche: {text}")


def standard_input(errors: str = "strict") -> TextIO:
    return open(sys.stdin.fileno(), encoding="utf-8-sig", errors=errors, closefd=False)


async def approve(question: Question) -> Answer:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        remark("A tool needs approval, and there is no terminal to ask on. --yes allows it.")
        return "no"
    always = f", a always ({question.scope})" if question.scope else ""
    termios.tcflush(sys.stdin, termios.TCIFLUSH)  # What was typed before the question is not its answer.
    remark(unmistakable(f"{question.title}\n{question.detail}\ny once, n no{always}: "), end="")
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(sys.stdin)
    answers: dict[bytes, Answer] = {b"y": "once", b"yes": "once", b"a": "always"}
    return answers.get(os.read(sys.stdin.fileno(), 4096).strip().lower(), "no")


def memory_json(memory: Memory) -> dict[str, object]:
    return {
        "id": memory.id,
        "kind": memory.kind,
        "text": memory.text,
        "role": memory.role,
        "created_at": memory.created_at.isoformat().replace("+00:00", "Z"),
        "source_id": memory.source_id,
        "receipts": [asdict(receipt) for receipt in memory.receipts],
    }


async def show_download(name: str, steps: AsyncGenerator[DownloadProgress]) -> None:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TimeRemainingColumn(),
    )
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task, last = bar.add_task(""), ""
        async with aclosing(steps):
            async for step in steps:
                description = printable(f"{step.step}: {name}")
                bar.update(task, description=description, completed=step.done, total=step.total)
                if not console.is_terminal and step.step != last:
                    remark(description)
                last = step.step
