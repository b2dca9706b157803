"""Showing what the mind does of its own accord."""

from typing import TYPE_CHECKING, assert_never

from psyche import events
from psyche.text import counted, deed

if TYPE_CHECKING:
    from psyche.tui.chat import ChatScreen

_THINKING_BACK = "☾ thinking back"
_LINES_KEPT = 40


def show(event: events.AmbientEvent, screen: "ChatScreen") -> None:
    thoughts = screen.thoughts
    asleep = thoughts.has_class("dream")  # Else a turn has taken the panel.
    match event:
        case events.StatusChanged(status):
            screen.status_line.status = status
        case events.MoodChanged() if screen.session.private:
            screen.session.spawn(screen.session.show_mood())
        case events.MoodChanged(point):
            screen.status_line.mood = point.mood
        case events.Remembered(operation) if not screen.session.turns.busy:
            earlier = (
                thoughts.text.splitlines()[-_LINES_KEPT:] if thoughts.border_title == _THINKING_BACK else []
            )
            # Reading and comparing are shown only until the next thing is.
            earlier = [line for line in earlier if not line.endswith(" …")]
            passing = operation.action in ("read", "cluster")
            thoughts.begin(_THINKING_BACK, dream=True)
            thoughts.append("\n".join([*earlier, deed(operation, 60) + " …" * passing]))
        case events.Remembered():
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
            if episode_id == screen.session.episode_id:
                screen.transcript.divider("older turns are now a summary, and can still be recalled")
        case events.Erased():
            screen.session.do(screen.session.on_erased)
        case events.Notice():
            screen.transcript.notice(event)
        case _:
            assert_never(event)
