"""Choosing what to forget."""

from collections.abc import Sequence
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import OptionList, Static

from psyche.text import day, one_line, printable
from psyche.types.messages import ForgetCandidate


class ForgetDialog(ModalScreen[list[str]]):
    """Dismissed with the ids to erase. Enter does not confirm, since that key opened the dialog."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,n", "dismiss"),
        Binding("space", "tick"),
        Binding("a", "tick_all"),
        Binding("y", "confirm"),
    ]

    def __init__(self, candidates: Sequence[ForgetCandidate]) -> None:
        super().__init__(classes="dialog")
        self._candidates = candidates
        self._ticked = {candidate.id for candidate in candidates if candidate.likely}
        self._list = OptionList()
        self._detail = Static(id="detail")
        self._hint = Static(id="message")

    def compose(self) -> ComposeResult:
        with Vertical() as box:
            box.border_title = "Forget for good?"
            yield Static(
                "Summaries, facts and dreams that were made from these go with them.", classes="lead"
            )
            yield from (self._list, self._detail, self._hint)

    def on_mount(self) -> None:
        self._draw()

    @on(OptionList.OptionHighlighted)
    def _show_detail(self, event: OptionList.OptionHighlighted) -> None:
        candidate = self._candidates[event.option_index]
        about = f"A {candidate.kind} of {day(candidate.created_at)}"
        if candidate.reason:
            about += f" that {candidate.reason}"
        self._detail.update(
            Content.assemble((f"{about}\n", "$secondary"), printable(one_line(candidate.text, 600)))
        )

    @on(OptionList.OptionSelected)
    def action_tick(self) -> None:
        self._ticked ^= {self._candidates[self._list.highlighted or 0].id}
        self._draw()

    def action_tick_all(self) -> None:
        self._ticked = (
            set()
            if len(self._ticked) == len(self._candidates)
            else {candidate.id for candidate in self._candidates}
        )
        self._draw()

    def action_confirm(self) -> None:
        self.dismiss(list(self._ticked))

    def _draw(self) -> None:
        highlighted = self._list.highlighted or 0
        self._list.set_options(map(self._row, self._candidates))
        self._list.highlighted = highlighted
        count = f"{len(self._ticked):,} of {len(self._candidates):,}"
        self._hint.update(f"y forgets {count} · Space ticks · a ticks all or none · Esc keeps all")

    def _row(self, candidate: ForgetCandidate) -> Content:
        return Content.assemble(
            ("[x] ", "bold") if candidate.id in self._ticked else "[ ] ",
            (f"{day(candidate.created_at):>11} {candidate.kind.split()[-1]:<7} ", "dim"),
            printable(one_line(candidate.text, 200)) or f"({candidate.kind} with no text)",
        )
