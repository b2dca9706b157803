"""The panel where reasoning and dreams stream. It takes no room while it is empty."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.timer import Timer
from textual.widgets import Static

from psyche.text import printable
from psyche.tui.markdown.view import FRAME_SECONDS


class ThoughtPanel(VerticalScroll, can_focus=False):
    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self._body = Static()
        self._frame_timer: Timer | None = None

    def compose(self) -> ComposeResult:
        yield self._body

    def begin(self, title: str, *, dream: bool = False) -> None:
        self.clear()
        self.border_title = title
        self.set_class(dream, "dream")
        self.anchor()

    def append(self, text: str) -> None:
        self.text += printable(text)
        if self._frame_timer is None:
            self._frame_timer = self.set_timer(FRAME_SECONDS, self._draw)

    def clear(self) -> None:
        self.text = ""
        self._draw()

    def _draw(self) -> None:
        self._frame_timer = None
        self._body.update(Content(self.text))
        self.display = bool(self.text)
