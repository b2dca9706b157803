"""One tool call in the transcript."""

import time

from rich.cells import cell_len
from textual.content import Content
from textual.widget import Widget

from psyche.text import one_line, printable
from psyche.types.calls import ToolResult

_SPINNER = "◐◓◑◒"
_FRAME_SECONDS = 0.15
_MARK_CELLS = 5
"""For the sign before the title, and the dot after it."""
_SIGNS = {
    "ok": ("✓", "$success"),
    "failed": ("✗", "$error"),
    "denied": ("⊘", "$warning"),
    "cancelled": ("■", "$warning"),
}


class ToolView(Widget):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.title = printable(title)
        self.result: ToolResult | None = None
        self.expanded = False
        self._began: float | None = time.monotonic()

    def on_mount(self) -> None:
        self.auto_refresh = None if self.result else _FRAME_SECONDS

    def on_click(self) -> None:
        if not self.screen.get_selected_text():
            self.show_output(not self.expanded)

    def show_output(self, expanded: bool) -> None:
        self.expanded = expanded
        self.refresh(layout=True)

    def pause(self) -> None:
        """Shows that the tool is waiting for the user's approval, until `resume`."""
        self._began = None

    def resume(self) -> None:
        self._began = time.monotonic()

    def end(self, result: ToolResult) -> None:
        self.result = result
        if self.is_mounted:
            self.auto_refresh = None
        self.refresh(layout=True)

    def get_content_height(self, container: object, viewport: object, width: int) -> int:
        return self._content(width).get_height({}, width)

    def render(self) -> Content:
        return self._content(self.size.width)

    def _content(self, width: int) -> Content:
        if self.result:
            sign, colour = _SIGNS[self.result.outcome]
            seconds = f" · {self.result.seconds:.1f} s" if self.result.seconds >= 0.1 else ""
            beside_title = width - cell_len(self.title) - len(seconds) - _MARK_CELLS
            detail = f"{printable(one_line(self.result.summary, max(beside_title, width // 2, 10)))}{seconds}"
        elif self._began is None:
            sign, colour, detail = "?", "$warning", "waiting for you"
        else:
            elapsed = time.monotonic() - self._began
            sign, colour, detail = _SPINNER[int(elapsed / _FRAME_SECONDS) % 4], "$warning", f"{elapsed:.0f} s"
        title = Content(self.title)
        if not self.expanded:
            title = title.truncate(max(width - len(detail) - _MARK_CELLS, 10), ellipsis=True)
        line = Content.assemble((f"{sign} ", colour), title, (f" · {detail}", "dim"))
        if not (self.expanded and self.result):
            return line
        output = "".join(f"\n│ {row}" for row in printable(self.result.output).split("\n"))
        return Content.assemble(line, (output, "dim"))
