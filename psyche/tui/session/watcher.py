"""Showing what the mind does of its own accord."""

import asyncio
from contextlib import aclosing
from dataclasses import replace
from typing import assert_never

from psyche.phrases import describe_change
from psyche.text import counted
from psyche.tui.session.session import Session
from psyche.types import events
from psyche.types.errors import PsycheError

_THINKING_BACK = "☾ thinking back"
_LINES_KEPT = 40
_RETRY_SECONDS = 1


async def watch(session: Session) -> None:
    """It is also how a lost mind is noticed, and found again."""
    widgets = session.widgets
    while True:
        try:
            async with aclosing(session.client.watch()) as happenings:
                async for event in happenings:
                    if widgets.status_line.lost:
                        widgets.status_line.lost = False
                        widgets.transcript.notice(events.Notice("Connected again."))
                        session.tasks.do(session.recover)
                    _show(event, session)
        except PsycheError as error:
            if not widgets.status_line.lost:
                told = f"{error} Psyche keeps trying, and your draft is kept."
                widgets.transcript.notice(events.Notice(told, "warning"))
            widgets.status_line.lost = True
        await asyncio.sleep(_RETRY_SECONDS)


def _show(event: events.AmbientEvent, session: Session) -> None:
    widgets = session.widgets
    thoughts = widgets.thoughts
    asleep = thoughts.has_class("dream")  # Else a turn has taken the panel.
    match event:
        case events.StatusChanged(status):
            if status.context_episode != session.episode_id:
                status = replace(status, context_used=widgets.status_line.status.context_used)
            widgets.status_line.status = status
        case events.MoodChanged() if session.private:
            session.tasks.spawn(session.show_mood())
        case events.MoodChanged(point):
            widgets.status_line.mood = point.mood
        case events.MemoryChanged(operation) if not session.replies.busy:
            earlier = (
                thoughts.text.splitlines()[-_LINES_KEPT:] if thoughts.border_title == _THINKING_BACK else []
            )
            # Reading and comparing are shown only until the next thing is.
            earlier = [line for line in earlier if not line.endswith(" …")]
            passing = operation.action in ("read", "cluster")
            thoughts.begin(_THINKING_BACK, dream=True)
            thoughts.append("\n".join([*earlier, describe_change(operation, 60) + " …" * passing]))
        case events.MemoryChanged():
            pass
        case events.DreamStarted(sources):
            learned = thoughts.text.splitlines() if thoughts.border_title == _THINKING_BACK else []
            thoughts.begin(f"☾ dreaming on {counted(len(sources), 'memory', 'memories')}", dream=True)
            thoughts.append("".join(f"{line}\n" for line in learned if line.startswith("learned")))
        case events.DreamDelta(text):
            if asleep:
                thoughts.append(text)
        case events.DreamEnded(dream):
            if asleep:
                thoughts.border_title = "☾ woken from a dream" if dream.interrupted else "☾ a dream"
        case events.Compacted(episode_id):
            if episode_id == session.episode_id:
                widgets.transcript.divider("older turns are now a summary, and can still be recalled")
        case events.Erased():
            session.tasks.do(session.on_erased)
        case events.Notice():
            widgets.transcript.notice(event)
        case _:
            assert_never(event)
