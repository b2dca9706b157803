"""The exact prompt, and where its tokens go."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from psyche.text import printable
from psyche.types.status import ContextReport

_BAR_CELLS = 30


class ContextScreen(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q", "dismiss")]

    def __init__(self, report: ContextReport) -> None:
        super().__init__(classes="dialog")
        self._report = report

    def compose(self) -> ComposeResult:
        tokens, total = self._report.tokens, sum(self._report.tokens.values())
        rows = [
            Content.assemble(
                f"{part:<26}{count:>7,}  ", ("━" * round(_BAR_CELLS * count / total), "$primary")
            )
            for part, count in tokens.items()
        ]
        with VerticalScroll() as box:
            box.border_title = f"Context: {total:,} of {self._report.window:,} tokens"
            box.border_subtitle = "↑↓ scroll · Esc closes"
            yield Static(Content("\n").join(rows))
            yield Static(Content(printable(self._report.prompt)), id="prompt")
