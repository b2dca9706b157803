"""`/memory`, `/me`, `/remember` and `/forget`"""

from collections.abc import Sequence
from functools import partial

from psyche.text import one_line
from psyche.tui.dialogs.forget_dialog import ForgetDialog
from psyche.tui.dialogs.me_screen import MeScreen
from psyche.tui.dialogs.memory_browser import MemoryBrowser
from psyche.tui.session.session import Session
from psyche.types.errors import InputError
from psyche.types.events import Notice


async def browse(session: Session, query: str, recalled: Sequence[str] = ()) -> None:
    _require_memory(session)
    topics = [theme.name for theme in await session.client.beliefs.themes()]
    browser = MemoryBrowser(session, topics, query=one_line(query, 500), recalled=recalled)
    session.widgets.app.push_screen(browser, session.resume_episode)


async def me(session: Session, _: str) -> None:
    _require_memory(session)
    session.widgets.app.push_screen(
        MeScreen(session, await session.client.beliefs.report(session.persona)), session.resume_episode
    )


async def remember(session: Session, text: str) -> None:
    _require_memory(session)
    if not text:
        raise InputError("Say what to remember, as in /remember my locker is number 12.")
    memory = await session.client.memory.add(text, pinned=True, persona=session.persona)
    session.widgets.transcript.add_notice(Notice(f"★ Remembered: {one_line(memory.text, 200)}"))


async def forget(session: Session, text: str) -> None:
    _require_memory(session)
    if not text:
        raise InputError("Say what to forget, as in /forget my locker number, or find it with /memory.")

    async def erase(ids: list[str]) -> None:
        await session.erase(partial(session.client.memory.forget, ids))
        session.widgets.transcript.add_notice(Notice("Forgotten, and erased from every file."))

    def erase_if_confirmed(ids: list[str] | None) -> None:
        if ids:
            session.tasks.enqueue(partial(erase, ids))

    # A running reply could repeat the text after the candidates have been listed.
    await session.reply_queue.stop_all()
    if candidates := await session.client.memory.forget_candidates_for_text(text):
        session.widgets.app.push_screen(ForgetDialog(candidates), erase_if_confirmed)
    else:
        session.widgets.transcript.add_notice(
            Notice("Nothing like that is remembered. /memory shows weaker matches too.")
        )


def _require_memory(session: Session) -> None:
    if not session.launch.settings.memory.enabled:
        raise InputError("Memory is off. Set `memory.enabled` to true to use it.")
