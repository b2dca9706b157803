"""`psyche import` and `psyche export`"""

from collections import Counter
from contextlib import aclosing
from pathlib import Path
from typing import Annotated

import typer

from psyche.cli import console, options, running
from psyche.clients.client import Client
from psyche.text import counted
from psyche.types.events import LeftOutReason

_PROBLEMS_SHOWN = 50
_LEFT_OUT: dict[LeftOutReason, tuple[str, str]] = {
    "already_there": ("record that is already there", "records that are already there"),
    "forgotten": ("record that you had forgotten", "records that you had forgotten"),
    "empty": ("empty message", "empty messages"),
    "abandoned_branch": ("message on an abandoned branch", "messages on abandoned branches"),
    "attachment": ("image, recording or file", "images, recordings or files"),
    "tool_use": ("tool call or result", "tool calls or results"),
    "thinking": ("passage of the model's thinking", "passages of the model's thinking"),
    "hidden": ("hidden or system message", "hidden or system messages"),
    "do_not_remember": (
        "conversation marked not to be remembered",
        "conversations marked not to be remembered",
    ),
    "empty_conversation": ("empty conversation", "empty conversations"),
    "other_zip": ("zip that is not named for conversations", "zips that are not named for conversations"),
}
"""What each reason counts, in the singular and the plural."""


def import_file(
    context: typer.Context,
    path: Annotated[
        Path, typer.Argument(help="JSON Lines, or a ChatGPT or Claude export: zip, folder or file.")
    ],
    as_json: options.JsonOption = False,
) -> None:
    """Import a history. Run it again to resume: nothing is added twice."""
    counts = {"added": 0, "skipped": 0, "bad": 0}
    kept = {"messages": 0, "conversations": 0}
    left_out = Counter[LeftOutReason]()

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
                    kept["messages"] += batch.messages
                    kept["conversations"] += batch.conversations
                    left_out.update(batch.left_out)
                    bar.update(task, completed=batch.done, total=batch.total)

    running.with_memory(context, work)
    if not any(counts.values()) and not left_out:
        console.inform(f"{path} holds no message. If it should, export it again.")
    if as_json:
        console.write_json(counts | {"kept": kept, "left_out": left_out})
    else:
        bad = f", and could not read {counts['bad']:,}" if counts["bad"] else ""
        console.write(f"Added {counted(counts['added'], 'record')}, skipped {counts['skipped']:,}{bad}.")
        _write_details(kept, left_out)
    if counts["bad"]:
        raise typer.Exit(1)


def _write_details(kept: dict[str, int], left_out: Counter[LeftOutReason]) -> None:
    if kept["messages"]:
        messages, conversations = (
            counted(kept["messages"], "message"),
            counted(kept["conversations"], "conversation"),
        )
        console.write(f"Kept {messages} from {conversations}.")
    if left_out:
        console.write("Left out:")
    for reason, count in left_out.most_common():
        console.write(f"  {counted(count, *_LEFT_OUT[reason])}")


def export(context: typer.Context) -> None:
    """Print everything that is stored, as JSON Lines."""

    async def work(client: Client) -> None:
        async for line in client.memory.export():
            print(line)

    running.with_memory(context, work)
