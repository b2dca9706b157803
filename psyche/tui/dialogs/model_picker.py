"""Choosing a model, and watching it download."""

from collections.abc import Callable
from contextlib import aclosing
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import OptionList, ProgressBar, Static
from textual.widgets.option_list import Option
from textual.worker import Worker

from psyche import log
from psyche.clients.client import Client
from psyche.text import file_size, one_line, printable
from psyche.types.errors import PsycheError
from psyche.types.events import DownloadProgress
from psyche.types.status import ModelChoice

_KEYS = "↑↓ to choose · Enter to use it · Esc to close"


class ModelPicker(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "back")]

    def __init__(
        self, client: Client, type_into_draft: Callable[[str], object], wanted: str = "", *, keep: bool = True
    ) -> None:
        """A `wanted` model is downloaded and loaded at once, and with `keep` it is used in later runs too.

        A model that the user picks from the list is always kept.
        """
        super().__init__(classes="dialog")
        self._client = client
        self._type_into_draft = type_into_draft
        self._wanted = wanted
        self._keep = keep
        self._choices: list[ModelChoice] = []
        self._list = OptionList()
        self._bar = ProgressBar()
        self._hint = Static(_KEYS, id="message")
        self._download: Worker[None] | None = None

    def compose(self) -> ComposeResult:
        with VerticalGroup() as box:
            box.border_title = "Choose a model"
            yield from (self._list, self._bar, self._hint)

    async def on_mount(self) -> None:
        try:
            self._choices = await self._client.models.choices()
        except PsycheError as error:
            self._back_to_choice(log.explain(error), failed=True)
            return
        self._list.add_options(Option(_row(choice)) for choice in self._choices)
        current = self._wanted or (await self._client.status()).model
        ranks = [(current in (choice.name, choice.label), choice.recommended) for choice in self._choices]
        self._list.highlighted = ranks.index(max(ranks)) if ranks else None
        if self._wanted:
            self._start(self._wanted, keep=self._keep)

    def on_key(self, event: events.Key) -> None:
        """The picker can open by itself while the user is typing."""
        if event.is_printable and event.character:
            self._type_into_draft(event.character)

    def on_paste(self, event: events.Paste) -> None:
        self._type_into_draft(printable(event.text.replace("\r\n", "\n").replace("\r", "\n")))

    @on(OptionList.OptionSelected)
    def _use_selected(self, event: OptionList.OptionSelected) -> None:
        self._start(self._choices[event.option_index].name, keep=True)

    def action_back(self) -> None:
        if self._download and not self._download.is_finished:
            self._download.cancel()
            self._back_to_choice(_KEYS, failed=False)
        else:
            self.dismiss()

    def _start(self, name: str, *, keep: bool) -> None:
        self._list.disabled = True
        self._download = self.run_worker(self._use(name, keep=keep))

    async def _use(self, name: str, *, keep: bool) -> None:
        try:
            async with aclosing(self._client.models.use(name, keep=keep)) as steps:
                async for step in steps:
                    self._show_progress(step)
        except Exception as error:
            self._back_to_choice(log.explain(error), failed=True)
        else:
            self.dismiss()

    def _show_progress(self, step: DownloadProgress) -> None:
        amount = f" {file_size(step.done)} of {file_size(step.total)}" if step.total else "…"
        self._hint.remove_class("failed").update(f"{step.step}{amount} · Esc to cancel")
        self._bar.display = True
        self._bar.update(total=step.total, progress=step.done)

    def _back_to_choice(self, hint: str, *, failed: bool) -> None:
        self._hint.set_class(failed, "failed").update(Content(printable(hint)))
        self._bar.display = False
        self._list.disabled = False
        self._list.focus()


def _row(choice: ModelChoice) -> Content:
    marks = {"suits this machine": choice.recommended, "installed": choice.installed}
    return Content.assemble(
        (f"{printable(one_line(choice.label, 40)):<12}", "bold"),
        f"{file_size(choice.size) if choice.size else '':>8}  {printable(choice.note)}",
        ("".join(f" · {mark}" for mark, applies in marks.items() if applies), "italic"),
    )
