"""Choosing what to forget."""

import time
from collections.abc import Callable, Sequence
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.timer import Timer
from textual.widgets import OptionList, Static

from psyche.text import day, one_line, printable
from psyche.tui.input import approval
from psyche.types.messages import ForgetCandidate

_ACTIONS = {"n": "dismiss", "space": "tick", "a": "tick_all", "y": "confirm"}


class ForgetDialog(ModalScreen[list[str]]):
    """Dismissed with the ids to erase. Enter does not confirm, since that key opened the dialog."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        *(Binding(key, action) for key, action in _ACTIONS.items()),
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
            lead = "Summaries, facts and dreams that were made from these go with them."
            if not self._ticked:
                lead = (
                    f"Found {len(self._candidates):,}, and ticked none. Tick yours, or give more exact words."
                )
            yield Static(lead, classes="lead")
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


class OfferedForgetDialog(ForgetDialog):
    """Opens by itself, perhaps while the user is typing, so the "y" of a word must not erase anything.

    As in a tool's approval, a key counts only if it stands alone, and other typing goes to the draft.
    Moving in the list shows that the user has seen the dialog, and from then on every key counts at once.
    """

    def __init__(
        self, candidates: Sequence[ForgetCandidate], type_into_draft: Callable[[str], object]
    ) -> None:
        super().__init__(candidates)
        self._type_into_draft = type_into_draft
        self._seen = False
        self._quiet_since = time.monotonic()
        self._held_key: tuple[events.Key, Timer] | None = None
        """A key that counts if no other key follows before its timer ends."""

    async def on_key(self, event: events.Key) -> None:
        if event.key == "enter" and self._held_key:
            event.stop()
            await self._act_on_held_key()
            return
        if held := self._release_key():
            self._type(held)
        self._seen = self._seen or event.key in ("up", "down")
        if self._seen or event.key == "escape":
            self.query_one(Vertical).border_subtitle = ""
            return
        event.stop()
        if event.key in _ACTIONS and event.time - self._quiet_since >= approval.QUIET_BEFORE_SECONDS:
            self._held_key = event, self.set_timer(approval.QUIET_AFTER_SECONDS, self._act_on_held_key)
        else:
            self._type(event)

    def _type(self, event: events.Key) -> None:
        self._quiet_since = time.monotonic()
        self.query_one(Vertical).border_subtitle = approval.TYPING_HINT
        if event.is_printable and event.character:
            self._type_into_draft(event.character)

    def _release_key(self) -> events.Key | None:
        if self._held_key is None:
            return None
        (event, timer), self._held_key = self._held_key, None
        timer.stop()
        return event

    async def _act_on_held_key(self) -> None:
        if held := self._release_key():
            await self.run_action(_ACTIONS[held.key])
