"""Results go to standard output. Progress and errors go to standard error."""

import json
import sys
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import asdict

from psyche.events import DownloadProgress
from psyche.messages import Memory
from psyche.text import printable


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
