"""The reminders that are due, which stay above the message box until they are done or snoozed."""

from collections.abc import Sequence

from textual.content import Content
from textual.widgets import Static

from psyche.dates.wording import when_in_words
from psyche.text import printable
from psyche.types.agenda import AgendaEntry
from psyche.types.messages import today

_MOST_LINES = 3


class DuePanel(Static):
    _text = ""

    def on_mount(self) -> None:
        self.border_title = "◷ due"
        self.border_subtitle = "/agenda to finish or snooze"

    def show(self, entries: Sequence[AgendaEntry]) -> None:
        lines = [f"{entry.text} · {when_in_words(entry.when, today())}" for entry in reversed(entries)]
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES - 1 :] = [f"and {len(lines) - _MOST_LINES + 1} more"]
        if (text := printable("\n".join(lines))) != self._text:
            self._text = text
            self.update(Content(text))
            self.display = bool(text)
