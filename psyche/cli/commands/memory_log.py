"""`psyche memory log` and `psyche memory undo`"""

from dataclasses import asdict
from typing import Annotated

import typer

from psyche.cli import console, options, running
from psyche.clients.client import Client
from psyche.phrases import describe_change
from psyche.text import counted, day, one_line
from psyche.types.knowledge import LogEntry

_CAUSES = {"you": "by you", "sleep": "in sleep", "agent": "by an agent"}


def log(
    context: typer.Context,
    count: Annotated[int, typer.Option("-n", min=1, max=10**9, help="How many operations.")] = 50,
    as_json: options.JsonOption = False,
) -> None:
    """Show what was done to memory, and why, newest first."""

    async def work(client: Client) -> None:
        entries = await client.beliefs.log(count)
        if as_json:
            console.write_json([_entry_json(entry) for entry in entries])
        elif not entries:
            console.inform("Nothing has been done yet.")
        else:
            for entry in entries:
                console.write(_entry_text(entry))

    running.with_memory(context, work)


def undo(
    context: typer.Context,
    operation_id: Annotated[str, typer.Argument(metavar="ID", help="From `psyche memory log`.")],
) -> None:
    """Undo a change to a fact or a pin."""
    running.with_memory(context, lambda client: client.beliefs.undo(operation_id))


def _entry_json(entry: LogEntry) -> dict[str, object]:
    fields = asdict(entry)
    cost = fields.pop("cost")
    return {**fields, **cost, "created_at": console.time_json(entry.created_at)}


def _entry_text(entry: LogEntry) -> str:
    moment, cost = entry.created_at, entry.cost
    parts = (
        f"{day(moment)}, {moment.astimezone():%H:%M}",
        _CAUSES.get(entry.cause) or f"because you said “{one_line(entry.cause, 50)}”",
        f"{counted(cost.tokens, 'token')}, {cost.seconds:.2f} s",
    )
    change = describe_change(entry, 70)
    if entry.undone:
        change = f"(undone) {change}"
    return f"{entry.id[:8]}  {change}\n{'':10}{' · '.join(parts)}"
