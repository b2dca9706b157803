"""The box in which the user types a message."""

from collections.abc import Callable, Iterable

from textual import events
from textual.widgets import TextArea

from psyche.text import printable
from psyche.tui.input.history import History

_NEW_LINE_KEYS = ("ctrl+j", "shift+enter", "alt+enter")


class MessageBox(TextArea):
    def __init__(self, intercept: Callable[[events.Key | events.Paste], bool]) -> None:
        """`intercept` sees each key first, and returns True to keep it from the draft.

        `intercept` is called directly, not by a Textual message, so it sees the draft as it was at that key.
        """
        super().__init__(
            placeholder="Say something. / for commands, @ for files", highlight_cursor_line=False
        )
        self._intercept = intercept
        self.cursor_blink = False
        self._sent = History()
        self.pasted: list[str] = []
        self.editing = False
        """Whether the draft will replace the last message."""

    @property
    def before_cursor(self) -> str:
        return self.get_text_range((0, 0), self.cursor_location)

    @property
    def showing_history(self) -> bool:
        return self._sent.shows(self.text)

    def reset_history(self, newest_first: Iterable[str]) -> None:
        """Replaces the history and clears undo, so that neither Up nor Ctrl+Z brings back other text."""
        self._sent = History(newest_first)
        self.history.clear()

    def set_draft(self, text: str) -> None:
        """Replaces the draft in a way that Ctrl+Z can undo."""
        self.replace(printable(text), (0, 0), self.document.end, maintain_selection_offset=False)

    def restore_draft(self, text: str) -> bool:
        """Puts a message's text back unless the user has begun another draft, and returns whether it did.

        The text is in the history either way.
        """
        empty = not self.text
        if empty:
            self.set_draft(text)
        return empty

    def edit_last(self, text: str) -> None:
        self.set_draft(text)
        self.editing, self.border_title = True, "editing your last message · Esc cancels"

    def complete(self, typed: str, text: str) -> None:
        row, column = self.cursor_location
        self.replace(text, (row, column - len(typed)), (row, column), maintain_selection_offset=False)

    def accept(self) -> None:
        self._sent.add(self.text)
        self.reset()

    def reset(self) -> None:
        self.set_draft("")
        self.pasted, self.editing, self.border_title = [], False, ""

    def on_key(self, event: events.Key) -> None:
        if self._intercept(event) or self._handle_editing_key(event.key):
            event.stop()
            event.prevent_default()

    def on_paste(self, event: events.Paste) -> None:
        self._intercept(event)
        event.text = printable(event.text.replace("\r\n", "\n").replace("\r", "\n"))
        self.pasted.append(event.text)
        event.stop()

    def _handle_editing_key(self, key: str) -> bool:
        cursor = self.cursor_location
        if key in _NEW_LINE_KEYS:
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        elif key == "up" and (self.showing_history or self.navigator.is_first_wrapped_line(cursor)):
            self.set_draft(self._sent.back(self.text))
        elif key == "down" and self.showing_history:
            self.set_draft(self._sent.forward())
        else:
            return False
        return True
