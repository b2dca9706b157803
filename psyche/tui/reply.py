"""One reply in the transcript."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content
from textual.timer import Timer
from textual.widgets import Static

from psyche.messages import Excerpt, MessageStatus
from psyche.text import byline, one_line, printable
from psyche.tui.blocks import MarkdownView

_FRAME_SECONDS = 1 / 20
_MARKS = {
    "complete": "",
    "cut": "✂ cut at the token limit",
    "interrupted": "■ interrupted",
    "discarded": "■ not sent",
}


class ReplyView(VerticalGroup):
    def __init__(self) -> None:
        super().__init__()
        self._body = MarkdownView()
        self._mark = Static("…", classes="mark")
        self._badge = Static(classes="badge")
        self._badge.display = False
        self._undrawn = ""
        self._frame: Timer | None = None
        self._ended = False

    def compose(self) -> ComposeResult:
        yield from (self._body, self._mark, self._badge)

    def on_mount(self) -> None:
        self._draw()

    def append(self, text: str) -> None:
        self._undrawn += text
        if self._frame is None and self._body.is_mounted:
            self._frame = self.set_timer(_FRAME_SECONDS, self._draw)

    def recalled(self, excerpts: Sequence[Excerpt]) -> None:
        lines = (f"↺ {byline(excerpt.memory)}: {one_line(excerpt.text, 200)}" for excerpt in excerpts)
        self._badge.update(Content(printable("\n".join(lines))))
        self._badge.display = bool(excerpts)

    def end(self, status: MessageStatus) -> None:
        self._ended = True
        self._mark.update(_MARKS[status])
        self._mark.add_class("ended").display = bool(_MARKS[status])

    def _draw(self) -> None:
        self._frame = None
        text, self._undrawn = self._undrawn, ""
        if text:
            self._body.append(text)
            if not self._ended:
                self._mark.display = False
