"""Results go to standard output. Progress and errors go to standard error."""

import asyncio
import json
import os
import sys
import termios
import threading
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, TextIO

from psyche.agent.approval import ApprovalRequest, Decision
from psyche.text import printable, unmistakable
from psyche.types.errors import InputError
from psyche.types.events import DownloadProgress
from psyche.types.feelings import Appraisal
from psyche.types.messages import MAX_MESSAGE_CHARACTERS, Memory

if TYPE_CHECKING:
    from rich.progress import Progress


def write(text: str, end: str = "\n") -> None:
    """Prints a result: exactly to a pipe, and with its control characters made harmless to a terminal."""
    print(printable(text) if sys.stdout.isatty() else text, end=end, flush=True)


def write_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def inform(text: str, end: str = "\n") -> None:
    with suppress(OSError):  # The terminal may have closed.
        print(printable(text), end=end, file=sys.stderr, flush=True)


def ring_bell() -> None:
    if sys.stderr.isatty():
        print("\a", end="", file=sys.stderr, flush=True)


def write_error(text: str) -> None:
    inform(f"psyche: {text}")


def standard_input(errors: str = "strict") -> TextIO:
    return open(sys.stdin.fileno(), encoding="utf-8-sig", errors=errors, closefd=False)


async def argument_or_input_lines(argument: str) -> AsyncIterator[str]:
    """For `-`, yields each line of input as it comes, so that a program can hold a dialogue."""
    if argument != "-":
        yield argument
        return
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[str | None] = asyncio.Queue()

    def read() -> None:
        with standard_input(errors="replace") as source:
            for line in source:
                loop.call_soon_threadsafe(lines.put_nowait, line[:MAX_MESSAGE_CHARACTERS].strip())
        loop.call_soon_threadsafe(lines.put_nowait, None)

    # The thread is a daemon, so that a waiting read cannot keep a signal from ending the process.
    threading.Thread(target=read, daemon=True).start()
    while (line := await lines.get()) is not None:
        yield line


async def approve(request: ApprovalRequest) -> Decision:
    always = f", a always ({request.scope})" if request.scope else ""
    typed = await _ask(f"{request.title}\n{request.detail}\ny once, n no{always}: ")
    if typed is None:
        inform("A tool needs approval, and there is no terminal to ask on. --yes allows it.")
    decisions: dict[str | None, Decision] = {"y": "once", "yes": "once", "a": "always"}
    return decisions.get(typed, "no")


async def confirm(question: str) -> bool:
    typed = await _ask(f"{question} [y/N] ")
    if typed is None:
        raise InputError("That needs confirming, and there is no terminal to ask on. Pass --yes.")
    return typed in ("y", "yes")


async def _ask(question: str) -> str | None:
    """The user's answer in lower case, or None if there is no terminal to ask on."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return None
    termios.tcflush(sys.stdin, termios.TCIFLUSH)  # What was typed before the question is not its answer.
    inform(unmistakable(question), end="")
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(sys.stdin)
    return os.read(sys.stdin.fileno(), 4096).decode(errors="replace").strip().lower()


def memory_json(memory: Memory) -> dict[str, object]:
    where = memory.place and {key: getattr(memory.place, key) for key in ("path", "heading", "line", "page")}
    return {
        "id": memory.id,
        "kind": memory.kind,
        "text": memory.text,
        "role": memory.role,
        "name": memory.name,
        "pinned": memory.pinned,
        "importance": memory.importance,
        "important": memory.important,
        "appraisal": memory.appraisal and appraisal_json(memory.appraisal),
        "mood": memory.mood and asdict(memory.mood),
        "tags": memory.tags,
        "persona": memory.persona,
        "belief": memory.belief and asdict(memory.belief),
        "created_at": time_json(memory.created_at),
        "source_id": memory.source_id,
        "receipts": [asdict(receipt) for receipt in memory.receipts],
        **(where or {}),
    }


def time_json(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def appraisal_json(appraisal: Appraisal) -> dict[str, object]:
    return asdict(appraisal) | {"salience": appraisal.salience, "tier": appraisal.tier}


def progress_bar(*, in_bytes: bool = True) -> "Progress":
    """The bar shows only if standard error is a terminal."""
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        DownloadColumn,
        MofNCompleteColumn,
        Progress,
        TextColumn,
        TimeRemainingColumn,
    )

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        DownloadColumn() if in_bytes else MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    return Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())


async def show_download(name: str, steps: AsyncGenerator[DownloadProgress]) -> None:
    with progress_bar() as bar:
        task, last_step = bar.add_task(""), ""
        async with aclosing(steps):
            async for step in steps:
                description = printable(f"{step.step}: {name}")
                bar.update(task, description=description, completed=step.done, total=step.total)
                if not sys.stderr.isatty() and step.step != last_step:
                    inform(description)
                last_step = step.step
