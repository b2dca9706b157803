"""`/agenda`, `/remind` and `/review`"""

from datetime import timedelta

from psyche.dates import periods
from psyche.phrases import reminder_set
from psyche.tui.dialogs.agenda_screen import AgendaScreen
from psyche.tui.markdown.view import MarkdownView
from psyche.tui.session.session import Session
from psyche.types.errors import InputError
from psyche.types.events import Notice
from psyche.types.messages import today


async def agenda(session: Session, _: str) -> None:
    session.require_memory()
    session.widgets.app.push_screen(AgendaScreen(session.client.agenda))


async def remind(session: Session, text: str) -> None:
    session.require_memory()
    if not text:
        raise InputError("Say what and when, as in /remind call mum on Sunday at 6pm.")
    entry = await session.client.agenda.add(text.removeprefix("me "))
    session.widgets.transcript.add_notice(Notice(f"◷ {reminder_set(entry, today())}"))


async def review(session: Session, words: str) -> None:
    session.require_memory()
    period = periods.find(words, today())[0] or periods.find(f"in {words}", today())[0]
    if words and period is None:
        raise InputError(
            "Name a period, as in /review last month or /review March. Alone, it is the last week."
        )
    days = (period.first, period.last + timedelta(1)) if period else (None, None)
    view = MarkdownView().add_class("report")
    view.append((await session.client.review(*days)).text)
    session.widgets.transcript.add(view)
