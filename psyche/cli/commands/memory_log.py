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
        operations = await client.beliefs.log(count)
        if as_json:
            console.write_json([_json(operation) for operation in operations])
        elif not operations:
            console.inform("Nothing has been done yet.")
        for operation in () if as_json else operations:
            console.write(_lines(operation))

    running.with_memory(context, work)


def undo(
    context: typer.Context,
    operation_id: Annotated[str, typer.Argument(metavar="ID", help="From `psyche memory log`.")],
) -> None:
    """Undo a change to a fact or a pin."""
    running.with_memory(context, lambda client: client.beliefs.undo(operation_id))


def _json(operation: LogEntry) -> dict[str, object]:
    fields = asdict(operation)
    cost = fields.pop("cost")
    return {**fields, **cost, "created_at": console.time_json(operation.created_at)}


def _lines(operation: LogEntry) -> str:
    at, cost = operation.created_at, operation.cost
    parts = (
        f"{day(at)}, {at.astimezone():%H:%M}",
        _CAUSES.get(operation.cause) or f"because you said “{one_line(operation.cause, 50)}”",
        f"{counted(cost.tokens, 'token')}, {cost.seconds:.2f} s",
    )
    done = "(undone) " * operation.undone + describe_change(operation, 70)
    return f"{operation.id[:8]}  {done}\n{'':10}{' · '.join(parts)}"
