"""Setting a Markdown block as lines of a given width."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import ClassVar

from rich import markdown
from rich.cells import chop_cells
from rich.console import Console, ConsoleOptions, JustifyMethod, RenderResult
from rich.segment import Segment
from rich.syntax import Syntax
from rich.text import Text
from rich.theme import Theme

from psyche.tui.markdown import Block

CODE_MARGIN = 1

# ANSI colours, which the app's theme turns into its own.
_SYNTAX = "ansi_light"
_STYLES = {
    **{f"markdown.h{level}": "bold" for level in range(2, 7)},
    "markdown.h1": "bold underline",
    "markdown.code": "cyan",
    "markdown.code_block": "none",
    "markdown.block_quote": "italic",
    "markdown.item.bullet": "dim",
    "markdown.item.number": "dim",
    "markdown.link": "underline",
    "markdown.link_url": "dim",
    "markdown.table.border": "dim",
    "markdown.table.header": "bold",
}
_CONSOLE = Console(theme=Theme(_STYLES), color_system="truecolor", force_terminal=True)


@dataclass(frozen=True)
class Line:
    text: Text
    code: bool = False
    wrapped: bool = False
    """It carries on the line before, and is copied as one with it."""


def segments(text: Text) -> list[Segment]:
    return list(text.render(_CONSOLE))


def typeset(block: Block, width: int) -> list[Line]:
    if block.is_code:
        return list(_code(block, max(width - 2 * CODE_MARGIN, 10)))
    rows = _CONSOLE.render_lines(_Prose(block), _CONSOLE.options.update_width(max(width, 10)), pad=False)
    texts = [Text.assemble(*((segment.text, segment.style or "") for segment in row)) for row in rows]
    for text in texts:
        text.rstrip()
    shown = [number for number, text in enumerate(texts) if text.plain]
    return (
        [Line(text) for text in texts[shown[0] : shown[-1] + 1]]
        if shown
        else [Line(Text(block.source.strip()))]
    )


def _code(block: Block, width: int) -> Iterator[Line]:
    token = block.tokens[0]
    syntax = Syntax("", next(iter(token.info.split()), "text"), theme=_SYNTAX, tab_size=4)
    for line in syntax.highlight(token.content.expandtabs(4)).split("\n"):
        cuts = list(accumulate(map(len, chop_cells(line.plain, width))))[:-1]
        for number, piece in enumerate(line.divide(cuts)):
            yield Line(piece, code=True, wrapped=number > 0)


class _Heading(markdown.Heading):
    LEVEL_ALIGN: ClassVar[dict[str, JustifyMethod]] = {}


class _NestedCode(markdown.CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Syntax(str(self.text).rstrip(), self.lexer_name, theme=_SYNTAX, word_wrap=True)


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
