"""`/agenda`: seeing and changing events and reminders."""

from collections.abc import Awaitable, Callable
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from psyche import log
from psyche.clients.client import AgendaClient
from psyche.dates.wording import when_in_words
from psyche.phrases import describe_entry
from psyche.text import one_line, printable
from psyche.types.agenda import AgendaEntry
from psyche.types.errors import PsycheError
from psyche.types.messages import now, today

_KEYS = "a add · d done · s snooze · m move · e edit · x remove · Esc closes"
_EMPTY = "Nothing is on the agenda. a adds a reminder · Esc closes"

Change = Callable[[str], Awaitable[str]]
"""Takes what the user typed, and returns what to tell them."""


class AgendaScreen(ModalScreen[None]):
    AUTO_FOCUS = "OptionList"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back"),
        Binding("a", "add"),
        Binding("d", "done"),
        Binding("s", "snooze"),
        Binding("m", "move"),
        Binding("e", "edit"),
        Binding("x", "remove"),
    ]

    def __init__(self, agenda: AgendaClient) -> None:
        super().__init__(classes="dialog")
        self._agenda = agenda
        self._entries: list[AgendaEntry] = []
        self._list = OptionList()
        self._detail = Static(id="detail")
        self._input = Input(compact=True)
        self._input.display = False
        self._message = Static(id="message")
        self._change: Change | None = None
        self._to_remove: AgendaEntry | None = None

    @property
    def _chosen(self) -> AgendaEntry | None:
        return None if self._list.highlighted is None else self._entries[self._list.highlighted]

    def compose(self) -> ComposeResult:
        with Vertical() as box:
            box.border_title = "Agenda"
            yield from (self._list, self._detail, self._input, self._message)

    async def on_mount(self) -> None:
        await self._apply(None)

    def action_add(self) -> None:
        async def add(text: str) -> str:
            return f"Set: {describe_entry(await self._agenda.add(text), today())}"

        self._ask("What and when, as in “call mum on Sunday at 6pm”", "", add)

    async def action_done(self) -> None:
        async def toggle(entry: AgendaEntry) -> str:
            await self._agenda.set_done(entry.id, done=not entry.done, day=entry.when.first_day)
            return f"{'Not done' if entry.done else 'Done'}: {entry.text}"

        if self._chosen:
            await self._apply(toggle(self._chosen))

    def action_snooze(self) -> None:
        async def snooze(until: str) -> str:
            return describe_entry(await self._agenda.snooze(entry_id, until), today())

        if self._chosen:
            entry_id = self._chosen.id
            self._ask("Until when?", "in 10 minutes", snooze)

    def action_move(self) -> None:
        async def move(when: str) -> str:
            return f"Moved: {describe_entry(await self._agenda.move(entry_id, when), today())}"

        if self._chosen:
            entry_id = self._chosen.id
            self._ask("To when? A day or a time alone keeps the other", "", move)

    def action_edit(self) -> None:
        async def rename(text: str) -> str:
            await self._agenda.rename(entry_id, text)
            return ""

        if self._chosen:
            entry_id = self._chosen.id
            self._ask("What it is", printable(self._chosen.text), rename)

    async def action_remove(self) -> None:
        async def remove(entry: AgendaEntry) -> str:
            return f"Removed: {(await self._agenda.remove(entry.id)).text}"

        if self._chosen and self._chosen == self._to_remove:
            await self._apply(remove(self._chosen))
        elif self._chosen:
            self._to_remove = self._chosen
            self._say(f"Press x again to remove “{one_line(self._chosen.text, 40)}”")

    def action_back(self) -> None:
        if self._change is None:
            self.dismiss(None)
            return
        self._change, self._input.display = None, False
        self._list.focus()
        self._say("")

    @on(Input.Submitted)
    async def _submit(self) -> None:
        if self._change:
            await self._apply(self._change(self._input.value))

    @on(OptionList.OptionHighlighted)
    def _show_receipts(self) -> None:
        receipts = self._chosen.receipts[-2:] if self._chosen else ()
        lines = [f"You said “{one_line(receipt.quote, 300)}”" for receipt in receipts]
        self._detail.update(Content(printable("\n".join(lines))))

    def _ask(self, question: str, suggestion: str, change: Change) -> None:
        self._change, self._input.value, self._input.display = change, suggestion, True
        self._input.focus()
        self._message.set_class(False, "failed").update(f"{question} · Enter saves · Esc cancels")

    async def _apply(self, change: Awaitable[str] | None) -> None:
        """Makes any change, and lists the entries afresh. After a refusal, what was typed stays."""
        try:
            outcome = await change if change else ""
            self._entries = await self._agenda.entries()
        except PsycheError as error:
            self._message.set_class(True, "failed").update(Content(printable(log.explain(error))))
            return
        if self._change:
            self.action_back()
        place, self._to_remove = self._list.highlighted or 0, None
        self._list.set_options(map(_row, self._entries))
        self._list.highlighted = min(place, len(self._entries) - 1) if self._entries else None
        self._show_receipts()
        self._say(outcome)

    def _say(self, text: str) -> None:
        lines = [one_line(text, 200), _KEYS if self._entries else _EMPTY]
        self._message.set_class(False, "failed").update(Content(printable("\n".join(filter(None, lines)))))


def _row(entry: AgendaEntry) -> Content:
    is_reminder = entry.kind == "reminder"
    is_due = is_reminder and max(entry.when.starts_at, entry.snoozed_until or entry.when.starts_at) <= now()
    mark = "✓" if entry.done else "!" if is_due else "◷" if is_reminder else " "
    text = printable(one_line(entry.text, 40))
    return Content.assemble(
        f"{mark} ",
        (text, "strike" if entry.done else ""),
        (f" · {when_in_words(entry.when, today())}", "dim"),
    )
