"""Where the user types."""

from typing import Protocol

from textual import events
from textual.widgets import TextArea

from psyche.text import printable

_NEW_LINE_KEYS = ("ctrl+j", "shift+enter", "alt+enter")


class Listener(Protocol):
    """Called directly rather than by message, so that each sees the draft as it was at that key."""

    def key_pressed(self, key: str) -> bool:
        """True if the key has been dealt with."""


class Prompt(TextArea):
    def __init__(self, listener: Listener) -> None:
        super().__init__(placeholder="Say something, or type / for commands", highlight_cursor_line=False)
        self._listener = listener
        self.cursor_blink = False

    def put(self, text: str) -> None:
        """Replaces the draft in a way that Ctrl+Z can undo."""
        self.replace(printable(text), (0, 0), self.document.end, maintain_selection_offset=False)

    def on_key(self, event: events.Key) -> None:
        if not self._listener.key_pressed(event.key):
            if event.key not in _NEW_LINE_KEYS:
                return
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        event.stop()
        event.prevent_default()

    def on_paste(self, event: events.Paste) -> None:
        self._listener.key_pressed("paste")
        event.text = printable(event.text.replace("\r\n", "\n").replace("\r", "\n"))
        event.stop()
