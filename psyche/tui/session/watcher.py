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
    """Shows the mind's ambient events. This loop also notices a lost connection, and reconnects."""
    widgets = session.widgets
    while True:
        try:
            async with aclosing(session.client.watch()) as ambient_events:
                async for event in ambient_events:
                    if widgets.status_line.disconnected:
                        widgets.status_line.disconnected = False
                        widgets.transcript.add_notice(events.Notice("Connected again."))
                        session.tasks.enqueue(session.recover)
                    _show_event(event, session)
        except PsycheError as error:
            if not widgets.status_line.disconnected:
                warning_text = f"{error} Psyche keeps trying, and your draft is kept."
                widgets.transcript.add_notice(events.Notice(warning_text, "warning"))
            widgets.status_line.disconnected = True
        await asyncio.sleep(_RETRY_SECONDS)


def _show_event(event: events.AmbientEvent, session: Session) -> None:
    widgets = session.widgets
    thoughts = widgets.thoughts
    showing_dream = thoughts.has_class("dream")  # False once a reply has taken over the panel.
    match event:
        case events.StatusChanged(status):
            if status.context_episode != session.episode_id:
                status = replace(status, context_used=widgets.status_line.status.context_used)
            widgets.status_line.status = status
        case events.MoodChanged() if session.private:
            session.tasks.spawn(session.refresh_mood())
        case events.MoodChanged(point):
            widgets.status_line.mood = point.mood
        case events.MemoryChanged() | events.DreamStarted() if session.reply_queue.busy:
            pass  # The panel belongs to the reply, which may be waiting a long time for approval.
        case events.MemoryChanged(operation):
            earlier = (
                thoughts.text.splitlines()[-_LINES_KEPT:] if thoughts.border_title == _THINKING_BACK else []
            )
            # A line for reading or clustering ends in an ellipsis, and stays only until the next line.
            earlier = [line for line in earlier if not line.endswith(" …")]
            latest = describe_change(operation, 60)
            if operation.action in ("read", "cluster"):
                latest += " …"
            thoughts.begin(_THINKING_BACK, dream=True)
            thoughts.append("\n".join([*earlier, latest]))
        case events.DreamStarted(sources):
            learned = thoughts.text.splitlines() if thoughts.border_title == _THINKING_BACK else []
            thoughts.begin(f"☾ dreaming on {counted(len(sources), 'memory', 'memories')}", dream=True)
            thoughts.append("".join(f"{line}\n" for line in learned if line.startswith("learned")))
        case events.DreamDelta(text):
            if showing_dream:
                thoughts.append(text)
        case events.DreamEnded(dream):
            if showing_dream:
                thoughts.border_title = "☾ woken from a dream" if dream.interrupted else "☾ a dream"
        case events.Compacted(episode_id):
            if episode_id == session.episode_id:
                widgets.transcript.add_divider("older turns are now a summary, and can still be recalled")
        case events.Erased():
            session.tasks.enqueue(session.handle_erased)
        case events.Notice():
            widgets.transcript.add_notice(event)
        case _:
            assert_never(event)
