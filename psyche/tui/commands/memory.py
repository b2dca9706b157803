"""`/memory`, `/me`, `/remember` and `/forget`"""

from collections.abc import Sequence
from functools import partial

from psyche.text import one_line
from psyche.tui.dialogs.forget_dialog import ForgetDialog, OfferedForgetDialog
from psyche.tui.dialogs.me_screen import MeScreen
from psyche.tui.dialogs.memory_browser import MemoryBrowser
from psyche.tui.session.forget_offers import NothingToForgetError, merged
from psyche.tui.session.session import Session
from psyche.types.errors import InputError
from psyche.types.events import Notice
from psyche.types.messages import ForgetCandidate


async def browse(session: Session, query: str, recalled: Sequence[str] = ()) -> None:
    session.require_memory()
    topics = [theme.name for theme in await session.client.beliefs.themes()]
    browser = MemoryBrowser(session, topics, query=one_line(query, 500), recalled=recalled)
    session.widgets.app.push_screen(browser, session.resume_episode)


async def me(session: Session, _: str) -> None:
    session.require_memory()
    session.widgets.app.push_screen(
        MeScreen(session, await session.client.beliefs.report(session.persona)), session.resume_episode
    )


async def remember(session: Session, text: str) -> None:
    session.require_memory()
    if not text:
        raise InputError("Say what to remember, as in /remember my locker is number 12.")
    memory = await session.client.memory.add(text, pinned=True, persona=session.persona)
    session.widgets.transcript.add_notice(Notice(f"★ Remembered: {one_line(memory.text, 200)}"))


async def forget(session: Session, text: str) -> None:
    """With no text, offers the last exchange."""
    session.require_memory()
    # A running reply could repeat the text after the candidates have been listed.
    await session.reply_queue.stop_all()
    session.forget_offers.clear()
    finder = session.forget_finder
    try:
        candidates = await (finder.for_text(text) if text else finder.for_last_exchange())
    except NothingToForgetError as error:
        session.widgets.transcript.add_notice(Notice(str(error)))
    else:
        _erase_if_confirmed(session, ForgetDialog(candidates))


async def show_forget_offers(session: Session) -> None:
    """Opens one dialog for all that the model has offered, unless a reply or another dialog is in the way."""
    widgets = session.widgets
    if session.reply_queue.busy or not widgets.transcript.screen.is_active:
        return
    offers, session.forget_offers = session.forget_offers, []
    candidates: list[ForgetCandidate] = []
    for offer in offers:
        try:
            candidates += await session.forget_finder.for_offer(offer)
        except NothingToForgetError as error:
            widgets.transcript.add_notice(Notice(str(error)))
    if candidates:
        _erase_if_confirmed(session, OfferedForgetDialog(merged(candidates), widgets.message_box.insert))


def _erase_if_confirmed(session: Session, dialog: ForgetDialog) -> None:
    async def erase(ids: list[str]) -> None:
        await session.erase(partial(session.client.memory.forget, ids))
        session.widgets.transcript.add_notice(Notice("Forgotten, and erased from every file."))

    def dismissed(ids: list[str] | None) -> None:
        if ids:
            session.tasks.enqueue(partial(erase, ids))
        else:
            session.widgets.transcript.add_notice(Notice("Nothing was erased."))

    session.widgets.app.push_screen(dialog, dismissed)
