"""Streamed Markdown as one widget.

A widget for each block would make every frame's layout cost as much as the whole reply. Here finished
blocks are kept as lines, and a frame typesets only the last block and paints only what is in view.
"""

from rich.segment import Segment
from rich.text import Text
from textual.geometry import Size
from textual.selection import Selection
from textual.strip import Strip
from textual.timer import Timer
from textual.widget import Widget

from psyche.text import printable
from psyche.tui.markdown.blocks import Block, BlockStream
from psyche.tui.markdown.typesetting import CODE_MARGIN, Line, segments, typeset

FRAME_SECONDS = 1 / 10
"""The time between frames. It is long, because on a small machine drawing a frame stalls the model."""


class MarkdownView(Widget):
    COMPONENT_CLASSES = {"markdown--code"}  # noqa: RUF012

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self._stream = BlockStream()
        self._finished: list[Block] = []
        self._unfinished: list[Block] = []
        self._width = 0
        self._typeset_block_count = self._finished_line_count = 0
        self._unparsed = ""
        self._stale = False
        self._frame_timer: Timer | None = None
        self._was_mounted = False

    def on_mount(self) -> None:
        self._was_mounted = True
        self._parse()

    def append(self, text: str) -> None:
        self._unparsed += text
        if self._frame_timer is None and self._was_mounted:
            self._frame_timer = self.set_timer(FRAME_SECONDS, self._parse)

    def get_content_width(self, container: Size, viewport: Size) -> int:
        return container.width

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._typeset(width)
        return len(self.lines)

    def render_line(self, y: int) -> Strip:
        width, plain = self.size.width, self.rich_style
        if y >= len(self.lines):
            return Strip.blank(width, plain)
        line = self.lines[y]
        text = line.text
        if span := self.text_selection and self.text_selection.get_span(y):
            text = text.copy()
            colour = self.screen.get_component_rich_style("screen--selection").background_style
            text.stylize(colour, span[0], None if span[1] < 0 else span[1])
        strip = Strip(segments(text)).apply_offsets(0, y)
        margin = [Segment(" " * CODE_MARGIN)] if line.code else []
        style = self.get_component_rich_style("markdown--code") if line.code else plain
        body = Strip([*margin, *strip]).adjust_cell_length(width - line.margin.cell_len).apply_style(style)
        return Strip(segments(line.margin)).apply_style(plain) + body

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        parts = []
        for y, line in enumerate(self.lines):
            if span := selection.get_span(y):
                parts += [
                    "" if line.wrapped else "\n",
                    line.copied(span[0], None if span[1] < 0 else span[1]),
                ]
        return "".join(parts[1:]), "\n"

    def _parse(self) -> None:
        text, self._unparsed, self._frame_timer = self._unparsed, "", None
        finished, self._unfinished = self._stream.feed(printable(text))
        self._finished += finished
        self._stale = True
        height = len(self.lines)
        if self._width:
            self._typeset(self._width)
        self.refresh(layout=not self._width or len(self.lines) != height)

    def _typeset(self, width: int) -> None:
        if width != self._width:
            self._width = width
            self._typeset_block_count = self._finished_line_count = 0
            self._stale = True
        if not self._stale:
            return
        del self.lines[self._finished_line_count :]
        self._append_blocks(self._finished[self._typeset_block_count :])
        self._typeset_block_count = len(self._finished)
        self._finished_line_count = len(self.lines)
        self._stale = False
        self._append_blocks(self._unfinished)

    def _append_blocks(self, blocks: list[Block]) -> None:
        for block in blocks:
            if self.lines and not block.continues:
                self.lines.append(Line(Text()))
            self.lines += typeset(block, self._width)
