"""The first run: what Psyche is, the user's name, and a history to start from."""

from contextlib import aclosing
from pathlib import Path

from psyche.clients.import_summary import ImportSummary
from psyche.text import counted, one_line
from psyche.tui.dialogs.setup.question import Question, existing_path
from psyche.tui.session.session import Session
from psyche.tui.transcript import reports
from psyche.types.errors import InputError
from psyche.types.events import Notice

_INTRODUCTION = """\
I'm Psyche, a companion that lives in your terminal.
I remember what you tell me, and bring it to mind when it matters.
I have moods, and when you leave me alone I think back and dream.

What should I call you?"""
_OFFER = """\
If you have talked with ChatGPT or Claude, I can start from that history.
Type the path of its export, or drop the file here."""
_KEYS = "Enter to go on · Esc to skip"
_NAME_CHARACTERS = 100


async def welcome_if_new(session: Session) -> None:
    if not await _is_new(session):
        return
    launch, app = session.launch, session.widgets.app

    def named(name: str | None) -> None:
        if name:
            session.tasks.enqueue(lambda: _remember_name(session, name))
        offer = Question("Welcome", _OFFER, lambda text: existing_path(text) if text else None, keys=_KEYS)
        app.push_screen(offer, finish)

    def finish(history: Path | None) -> None:
        launch.home.welcomed.touch(0o600)
        session.widgets.transcript.add_report(reports.welcome(launch))
        if history:
            session.tasks.spawn(_import(session, history))

    app.push_screen(Question("Welcome", _INTRODUCTION, _read_name, keys=_KEYS), named)


async def _is_new(session: Session) -> bool:
    """Whether to welcome the user. A home that `psyche ask`, an import or the API has filled is not new."""
    launch = session.launch
    if launch.server or session.private or not launch.settings.memory.enabled:
        return False
    return not launch.home.welcomed.exists() and not (await session.client.memory.counts()).messages


def _read_name(text: str) -> str:
    if text.startswith("/"):
        raise InputError("That looks like a command. Type your name, or press Esc to skip.")
    if text.endswith("?"):
        raise InputError("That looks like a question. Type your name first, or press Esc to skip.")
    return one_line(text, _NAME_CHARACTERS)


async def _remember_name(session: Session, name: str) -> None:
    fact = await session.client.memory.add(f"My name is {name}.", pinned=True)
    await session.client.beliefs.set_in_profile(fact.id, shown=True)


async def _import(session: Session, path: Path) -> None:
    summary = ImportSummary()
    async with aclosing(session.client.memory.import_file(path)) as batches:
        async for batch in batches:
            summary.add(batch)
            session.widgets.status_line.flash(f"Importing: {batch.done / max(1, batch.total):.0%}")
    headline = f"Imported {counted(summary.added, 'record')}."
    if summary.bad:
        headline += f" {summary.bad:,} could not be read. `psyche import` on the same file says why."
    text = "\n".join([headline, *summary.details()])
    session.widgets.transcript.add_notice(Notice(text, "warning" if summary.bad else "info"))
