"""`psyche import` and `psyche export`"""

from contextlib import aclosing
from pathlib import Path
from typing import Annotated

import typer

from psyche.cli import console, options, running
from psyche.clients.client import Client
from psyche.text import counted

_PROBLEMS_SHOWN = 50


def import_file(
    context: typer.Context,
    path: Annotated[
        Path, typer.Argument(help="JSON Lines, or a ChatGPT or Claude export: zip, folder or file.")
    ],
    as_json: options.JsonOption = False,
) -> None:
    """Import a history. Run it again to resume: nothing is added twice."""
    counts = {"added": 0, "skipped": 0, "bad": 0}

    async def work(client: Client) -> None:
        with console.progress_bar() as bar:
            task = bar.add_task("Importing", total=None)
            async with aclosing(client.memory.import_file(path.absolute())) as batches:
                async for batch in batches:
                    for problem in batch.problems[: max(0, _PROBLEMS_SHOWN - counts["bad"])]:
                        console.inform(problem)
                    if batch.forgotten:
                        console.inform(f"Erased {counted(batch.forgotten, 'record')} that you had forgotten.")
                    counts["added"] += batch.added
                    counts["skipped"] += batch.skipped
                    counts["bad"] += len(batch.problems)
                    bar.update(task, completed=batch.done, total=batch.total)

    running.with_memory(context, work)
    if not any(counts.values()):
        console.inform(f"{path} holds no message. If it should, export it again.")
    if as_json:
        console.write_json(counts)
    else:
        bad = f", and could not read {counts['bad']:,}" if counts["bad"] else ""
        console.write(f"Added {counted(counts['added'], 'record')}, skipped {counts['skipped']:,}{bad}.")
    if counts["bad"]:
        raise typer.Exit(1)


def export(context: typer.Context) -> None:
    """Print everything that is stored, as JSON Lines."""

    async def work(client: Client) -> None:
        async for line in client.memory.export():
            print(line)

    running.with_memory(context, work)
