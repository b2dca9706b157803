"""Changing a memory's text."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Static, TextArea

from psyche.text import printable


class EditDialog(ModalScreen[str]):
    """Dismissed with the edited text, or with None if the text is unchanged."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("enter", "save", priority=True),
        Binding("ctrl+j,shift+enter", "new_line"),
    ]

    def __init__(self, text: str, title: str, save_hint: str) -> None:
        super().__init__(classes="dialog")
        self._title, self._save_hint = title, save_hint
        self._original = printable(text)
        self._area = TextArea(self._original, compact=True, highlight_cursor_line=False)

    def compose(self) -> ComposeResult:
        with Vertical() as box:
            box.border_title = self._title
            yield self._area
            yield Static(f"{self._save_hint} · Ctrl+J adds a line · Esc cancels", id="message")

    def on_mount(self) -> None:
        self._area.move_cursor(self._area.document.end)

    def action_new_line(self) -> None:
        self._area.insert("\n")

    def action_save(self) -> None:
        self.dismiss(None if self._area.text == self._original else self._area.text)
