"""`psyche import` and `psyche export`"""

from contextlib import aclosing
from pathlib import Path
from typing import Annotated

import typer

from psyche.cli import console, options, running
from psyche.clients.client import Client
from psyche.clients.import_summary import ImportSummary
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
    summary = ImportSummary()

    async def work(client: Client) -> None:
        with console.progress_bar() as bar:
            task = bar.add_task("Importing", total=None)
            async with aclosing(client.memory.import_file(path.absolute())) as batches:
                async for batch in batches:
                    for problem in batch.problems[: max(0, _PROBLEMS_SHOWN - summary.bad)]:
                        console.inform(problem)
                    if batch.forgotten:
                        console.inform(f"Erased {counted(batch.forgotten, 'record')} that you had forgotten.")
                    summary.add(batch)
                    bar.update(task, completed=batch.done, total=batch.total)

    running.with_memory(context, work)
    if summary.is_empty:
        console.inform(f"{path} holds no message. If it should, export it again.")
    if as_json:
        counts = {"added": summary.added, "skipped": summary.skipped, "bad": summary.bad}
        kept = {"messages": summary.messages, "conversations": summary.conversations}
        console.write_json(counts | {"kept": kept, "left_out": summary.left_out})
    else:
        bad = f", and could not read {summary.bad:,}" if summary.bad else ""
        headline = f"Added {counted(summary.added, 'record')}, skipped {summary.skipped:,}{bad}."
        console.write("\n".join([headline, *summary.details()]))
    if summary.bad:
        raise typer.Exit(1)


def export(context: typer.Context) -> None:
    """Print everything that is stored, as JSON Lines."""

    async def work(client: Client) -> None:
        async for line in client.memory.export():
            print(line)

    running.with_memory(context, work)
