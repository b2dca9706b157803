"""Where the user types."""

from collections.abc import Callable, Iterable

from textual import events
from textual.widgets import TextArea

from psyche.text import printable
from psyche.tui.input.history import History

_NEW_LINE_KEYS = ("ctrl+j", "shift+enter", "alt+enter")


class MessageBox(TextArea):
    def __init__(self, intercept: Callable[[events.Key | events.Paste], bool]) -> None:
        """`intercept` sees each key first, and returns True to keep it from the draft.

        It is called directly rather than by message, so that it sees the draft as it was at that key.
        """
        super().__init__(
            placeholder="Say something. / for commands, @ for files", highlight_cursor_line=False
        )
        self._intercept = intercept
        self.cursor_blink = False
        self.earlier = History()
        self.pasted: list[str] = []
        self.editing = False
        """The draft will replace the last message."""

    @property
    def before_cursor(self) -> str:
        return self.get_text_range((0, 0), self.cursor_location)

    @property
    def browsing(self) -> bool:
        return self.earlier.shows(self.text)

    def know_only(self, prompts: Iterable[str]) -> None:
        """Neither Up nor Ctrl+Z brings back anything else."""
        self.earlier = History(prompts)
        self.history.clear()

    def put(self, text: str) -> None:
        """Replaces the draft in a way that Ctrl+Z can undo."""
        self.replace(printable(text), (0, 0), self.document.end, maintain_selection_offset=False)

    def give_back(self, text: str) -> bool:
        """Unless the user has begun another draft. It is in the history either way."""
        empty = not self.text
        if empty:
            self.put(text)
        return empty

    def edit_last(self, text: str) -> None:
        self.put(text)
        self.editing, self.border_title = True, "editing your last message · Esc cancels"

    def complete(self, typed: str, text: str) -> None:
        row, column = self.cursor_location
        self.replace(text, (row, column - len(typed)), (row, column), maintain_selection_offset=False)

    def accept(self) -> None:
        self.earlier.add(self.text)
        self.reset()

    def reset(self) -> None:
        self.put("")
        self.pasted, self.editing, self.border_title = [], False, ""

    def on_key(self, event: events.Key) -> None:
        if self._intercept(event) or self._own_key(event.key):
            event.stop()
            event.prevent_default()

    def on_paste(self, event: events.Paste) -> None:
        self._intercept(event)
        event.text = printable(event.text.replace("\r\n", "\n").replace("\r", "\n"))
        self.pasted.append(event.text)
        event.stop()

    def _own_key(self, key: str) -> bool:
        at = self.cursor_location
        if key in _NEW_LINE_KEYS:
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        elif key == "up" and (self.browsing or self.navigator.is_first_wrapped_line(at)):
            self.put(self.earlier.back(self.text))
        elif key == "down" and self.browsing:
            self.put(self.earlier.forward())
        else:
            return False
        return True
