"""Drawing Markdown blocks as text that can be selected."""

from collections.abc import Iterator
from typing import ClassVar

from rich import markdown
from rich.console import Console, ConsoleOptions, JustifyMethod, RenderResult
from rich.syntax import Syntax
from rich.text import Text
from rich.theme import Theme
from textual.containers import VerticalGroup
from textual.content import Content
from textual.geometry import Size
from textual.highlight import highlight
from textual.timer import Timer
from textual.widget import Widget

from psyche.text import printable
from psyche.tui.markdown import Block, BlockStream

_FRAME_SECONDS = 1 / 20
_STYLES = {
    **{f"markdown.h{level}": "bold" for level in range(2, 7)},
    "markdown.h1": "bold underline",
    "markdown.code": "cyan",
    "markdown.code_block": "none",
    "markdown.block_quote": "dim italic",
    "markdown.item.bullet": "dim",
    "markdown.item.number": "dim",
    "markdown.link": "underline",
    "markdown.link_url": "dim",
    "markdown.table.border": "dim",
    "markdown.table.header": "bold",
}
_CONSOLE = Console(theme=Theme(_STYLES), color_system="truecolor", force_terminal=True)


class _Heading(markdown.Heading):
    LEVEL_ALIGN: ClassVar[dict[str, JustifyMethod]] = {}


class _NestedCode(markdown.CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Syntax(str(self.text).rstrip(), self.lexer_name, theme="ansi_dark", word_wrap=True)


class _Table(markdown.TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            for column in getattr(table, "columns", ()):
                column.overflow = "fold"  # Rich would cut a long cell short.
            yield table


class _Prose(markdown.Markdown):
    elements: ClassVar = markdown.Markdown.elements | {
        "heading_open": _Heading,
        "fence": _NestedCode,
        "code_block": _NestedCode,
        "table_open": _Table,
    }

    def __init__(self, block: Block) -> None:
        super().__init__("", hyperlinks=False)  # A link shows where it goes.
        self.parsed = list(block.tokens)

    def lines(self, width: int) -> Iterator[Text]:
        for segments in _CONSOLE.render_lines(self, _CONSOLE.options.update_width(width), pad=False):
            line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
            line.rstrip()
            yield line


def _draw(block: Block, width: int) -> Content:
    if block.is_code:
        token = block.tokens[0]
        return highlight(token.content, language=next(iter(token.info.split()), "text"), tab_size=4)
    lines = list(_Prose(block).lines(max(width, 10)))
    shown = [number for number, line in enumerate(lines) if line.plain]
    if not shown:
        return Content(block.source.strip())
    return Content.from_rich_text(Text("\n").join(lines[shown[0] : shown[-1] + 1]))


class BlockView(Widget):
    def __init__(self, block: Block) -> None:
        super().__init__()
        self._block = block
        self._drawn: tuple[tuple[int, str], Content] | None = None
        self.set_class(block.is_code, "code")

    def show(self, block: Block) -> None:
        if block != self._block:
            self._block, self._drawn = block, None
            self.set_class(block.is_code, "code")
            self.refresh(layout=True)

    def render(self) -> Content:
        return self._content(self.size.width)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self._content(width).get_height({}, width)

    def _content(self, width: int) -> Content:
        key = (width, self.app.theme)
        if self._drawn is None or self._drawn[0] != key:
            self._drawn = (key, _draw(self._block, width))
        return self._drawn[1]


class MarkdownView(VerticalGroup):
    def __init__(self) -> None:
        super().__init__()
        self._stream = BlockStream()
        self._open: list[BlockView] = []
        self._undrawn = ""
        self._frame: Timer | None = None
        self._live = False

    def on_mount(self) -> None:
        self._live = True
        self._draw()

    def append(self, text: str) -> None:
        self._undrawn += text
        if self._frame is None and self._live:
            self._frame = self.set_timer(_FRAME_SECONDS, self._draw)

    def _draw(self) -> None:
        text, self._undrawn, self._frame = self._undrawn, "", None
        finished, unfinished = self._stream.feed(printable(text))
        blocks, views = finished + unfinished, self._open
        for view, block in zip(views, blocks, strict=False):
            view.show(block)
        for view in views[len(blocks) :]:
            view.remove()
        added = [BlockView(block) for block in blocks[len(views) :]]
        if added:
            self.mount_all(added)
        self._open = (views + added)[len(finished) : len(blocks)]
