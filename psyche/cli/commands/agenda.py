"""`psyche agenda ...` and `psyche review`"""

import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from datetime import date, datetime
from typing import Annotated

import typer

from psyche.cli import console, options, running
from psyche.clients.client import Client
from psyche.home import Home
from psyche.phrases import describe_entry, reminder_set
from psyche.text import printable
from psyche.types.agenda import AgendaEntry
from psyche.types.errors import InputError
from psyche.types.messages import now, today

app = typer.Typer(rich_markup_mode=None)

IdArgument = Annotated[str, typer.Argument(metavar="ID", help="An entry's id, or the start of it.")]
_SHORT_ID_LENGTH = 8


@app.callback(invoke_without_command=True)
def agenda(
    context: typer.Context,
    since: options.SinceOption = None,
    before: options.BeforeOption = None,
    due: Annotated[bool, typer.Option("--due", help="Only reminders that are due. Silent if none.")] = False,
    ics: Annotated[bool, typer.Option("--ics", help="Print an iCalendar file.")] = False,
    as_json: options.JsonOption = False,
) -> None:
    """List events and reminders, from today on."""
    if context.invoked_subcommand:
        return
    if (ics and as_json) or (due and (since or before)):
        raise InputError("--ics cannot go with --json, nor --due with --since or --before. Leave one out.")

    def show(entries: Sequence[AgendaEntry]) -> None:
        if as_json:
            console.write_json([entry_json(entry) for entry in entries])
        elif ics:
            from psyche.cli.ics import calendar

            sys.stdout.buffer.write(calendar(entries, now()))
        elif not (entries or due):
            console.inform(
                "Nothing is on the agenda. Tell Psyche your plans, or use `psyche agenda add TEXT`."
            )
        else:
            for entry in entries:
                console.write(_line(entry))

    async def work(client: Client) -> None:
        show(await (client.agenda.due() if due else client.agenda.entries(_day(since), _day(before))))

    home, settings = options.configure(context)
    if due and settings.memory.enabled and (entries := _due_without_the_host(home)) is not None:
        show(entries)
    else:
        running.with_memory(context, work)


@app.command()
def add(
    context: typer.Context,
    text: Annotated[str, typer.Argument(help='What and when, as in "call mum on Sunday at 6pm".')],
    as_json: options.JsonOption = False,
) -> None:
    """Set a reminder."""

    async def work(client: Client) -> None:
        entry = await client.agenda.add(text)
        if as_json:
            console.write_json(entry_json(entry))
        else:
            console.write(printable(reminder_set(entry, today())))

    running.with_memory(context, work)


@app.command()
def done(context: typer.Context, entry_id: IdArgument) -> None:
    """Mark an entry as done. One that repeats comes round again."""

    async def work(client: Client) -> None:
        console.inform(f"Done: {(await client.agenda.set_done(entry_id, done=True)).text}")

    running.with_memory(context, work)


@app.command()
def remove(context: typer.Context, entry_id: IdArgument) -> None:
    """Take an entry off the agenda, with all its repeats."""

    async def work(client: Client) -> None:
        console.inform(f"Removed: {(await client.agenda.remove(entry_id)).text}")

    running.with_memory(context, work)


def review(
    context: typer.Context,
    since: options.SinceOption = None,
    before: options.BeforeOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Write up the last seven days, or any period, in Markdown."""

    async def work(client: Client) -> None:
        written = await client.review(_day(since), _day(before))
        if as_json:
            sources = [console.memory_json(source) for source in written.sources]
            console.write_json({"text": written.text, "sources": sources})
        else:
            console.write(written.text)

    running.with_memory(context, work)


def entry_json(entry: AgendaEntry) -> dict[str, object]:
    return {
        "id": entry.id,
        "kind": entry.kind,
        "text": entry.text,
        "starts_at": entry.when.starts_at.isoformat(),
        "all_day": entry.when.all_day,
        "done": entry.done,
        "receipts": [asdict(receipt) for receipt in entry.receipts],
    }


def _due_without_the_host(home: Home) -> list[AgendaEntry] | None:
    """A shell prompt cannot wait for a host to start. None if the store has to be migrated, by the host."""
    from psyche.mnemosyne.agenda.agenda import Agenda
    from psyche.mnemosyne.database.connection import Database
    from psyche.mnemosyne.database.migrate import MIGRATIONS
    from psyche.mnemosyne.database.records import Records

    if not home.database.exists():
        return []
    with closing(Database(home.database, access="read")) as database:
        return Agenda(database, Records(database)).due(now()) if database.format == len(MIGRATIONS) else None


def _line(entry: AgendaEntry) -> str:
    return printable(f"{entry.id[:_SHORT_ID_LENGTH]}  {describe_entry(entry, today())}")


def _day(moment: datetime | None) -> date | None:
    return moment.date() if moment else None
