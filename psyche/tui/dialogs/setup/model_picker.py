"""Choosing a model, on this machine or on a server, and watching it download."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import OptionList, ProgressBar, Static
from textual.worker import Worker

from psyche import log
from psyche.config import ModelSettings, parse_setting
from psyche.config_writer import refuse_if_overridden
from psyche.text import file_size, one_line, printable
from psyche.tui.dialogs.setup.question import Question, existing_path
from psyche.tui.session.session import Session
from psyche.types.errors import InputError, PsycheError
from psyche.types.events import DownloadProgress
from psyche.types.status import ModelChoice

_KEYS = "↑↓ to choose · Enter to use it · Esc to close"
_LOOK_SECONDS = 5
_WIDEST_LABEL = 32


@dataclass(frozen=True)
class _Row:
    label: str
    choose: Callable[[], Awaitable[None]]
    model: ModelChoice | None = None


class ModelPicker(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "back")]

    def __init__(self, session: Session, wanted: str = "", *, keep: bool = True) -> None:
        """A `wanted` model is downloaded and loaded at once, and with `keep` it is used in later runs too.

        A model that the user picks from the list is always kept.
        """
        super().__init__(classes="dialog")
        self._session = session
        self._client = session.client
        self._launch = session.launch
        self._wanted = wanted
        self._keep = keep
        self._rows: list[_Row] = []
        self._list = OptionList()
        self._bar = ProgressBar()
        self._hint = Static(_KEYS, id="message")
        self._work: Worker[None] | None = None

    def compose(self) -> ComposeResult:
        with VerticalGroup() as box:
            box.border_title = "Choose a model"
            yield from (self._list, self._bar, self._hint)

    async def on_mount(self) -> None:
        models: list[ModelChoice] = []
        try:
            models = await self._client.models.choices()
        except PsycheError as error:
            self._back_to_choice(log.explain(error), failed=True)
        rows = [_Row(model.label, partial(self._use, model.name, keep=True), model) for model in models]
        current = self._wanted or (await self._client.status()).model
        ranks = [(current in (model.name, model.label), model.recommended) for model in models]
        self._show(rows + self._other_ways(), highlighted=ranks.index(max(ranks)) if ranks else 0)
        if self._wanted:
            self._start(partial(self._use, self._wanted, keep=self._keep))
        if not self._launch.server:
            self.run_worker(self._look_for_servers(), group="looking")

    def on_key(self, event: events.Key) -> None:
        """The picker can open by itself while the user is typing."""
        if event.is_printable and event.character:
            self._session.widgets.message_box.insert(event.character)

    def on_paste(self, event: events.Paste) -> None:
        self._session.widgets.message_box.insert(
            printable(event.text.replace("\r\n", "\n").replace("\r", "\n"))
        )

    @on(OptionList.OptionSelected)
    def _use_selected(self, event: OptionList.OptionSelected) -> None:
        self._start(self._rows[event.option_index].choose)

    def action_back(self) -> None:
        if self._work and not self._work.is_finished:
            self._work.cancel()
            self._back_to_choice(_KEYS, failed=False)
        else:
            self.dismiss()

    def _other_ways(self) -> list[_Row]:
        if self._launch.server:
            return []
        address = _Row("A server's address…", self._ask_for_server)
        if self._launch.settings.model.url:
            return [_Row("A model on this machine…", partial(self._move_to, "", "", "")), address]
        return [_Row("A GGUF file…", self._ask_for_file), address]

    async def _look_for_servers(self) -> None:
        """Adds the models of the servers that run on this machine, ahead of the other ways."""
        settings = self._launch.settings.model
        for url in map(str.strip, settings.local_servers.split(",")):
            if url and url != settings.url:
                with suppress(PsycheError, TimeoutError):
                    found = await asyncio.wait_for(self._rows_on_server(url, ""), _LOOK_SECONDS)
                    chosen = self._rows[self._list.highlighted or 0]
                    rows = sorted(self._rows + found, key=lambda row: row.model is None)
                    self._show(rows, highlighted=rows.index(chosen))

    async def _rows_on_server(self, url: str, api_key: str) -> list[_Row]:
        models = await self._launch.models_on_server(url, api_key)
        return [
            _Row(model.label, partial(self._move_to, url, api_key, model.name), model) for model in models
        ]

    def _show(self, rows: list[_Row], *, highlighted: int) -> None:
        self._rows = rows
        width = min(_WIDEST_LABEL, max((len(row.label) for row in rows if row.model), default=0))
        self._list.set_options(_drawn(row, width) for row in rows)
        self._list.highlighted = highlighted

    def _start(self, choose: Callable[[], Awaitable[None]]) -> None:
        async def work() -> None:
            try:
                await choose()
            except Exception as error:
                self._back_to_choice(log.explain(error), failed=True)

        self._list.disabled = True
        self._work = self.run_worker(work())

    async def _use(self, name: str, *, keep: bool) -> None:
        async with aclosing(self._client.models.use(name, keep=keep)) as steps:
            async for step in steps:
                self._show_progress(step)
        self.dismiss()

    async def _move_to(self, url: str, api_key: str, name: str) -> None:
        """All three are saved, so that one server's key never goes to another."""
        refuse_if_overridden(["model.url", "model.name", *(["model.api_key"] if url else [])])
        await self._session.restart({"model.url": url, "model.api_key": api_key, "model.name": name})

    async def _ask_for_file(self) -> None:
        question = Question("A GGUF file", "Type its path, or drop the file here.", existing_path)
        if path := await self.app.push_screen_wait(question):
            await self._use(str(path), keep=True)
        else:
            self._back_to_choice(_KEYS, failed=False)

    async def _ask_for_server(self) -> None:
        self.workers.cancel_group(self, "looking")
        url = await self._ask("model.url", "Its address, such as http://localhost:8080/v1")
        api_key = await self._ask("model.api_key", "Its key, or nothing if it wants none") if url else None
        if not url or api_key is None:
            self._back_to_choice(_KEYS, failed=False)
            return
        self._show_progress(DownloadProgress("Connecting"))
        if not (rows := await self._rows_on_server(url, api_key)):
            raise InputError("That server has no chat model. Add one to it, and try again.")
        self._show(rows, highlighted=0)
        far = "Each prompt, memories included, will go to that server.\n"
        self._back_to_choice(_KEYS if ModelSettings(url=url).on_this_machine else far + _KEYS, failed=False)

    async def _ask(self, key: str, lead: str) -> str | None:
        question = Question(
            "A server", lead, lambda text: str(parse_setting(key, text)), secret=key == "model.api_key"
        )
        return await self.app.push_screen_wait(question)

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


def _drawn(row: _Row, width: int) -> Content:
    if (model := row.model) is None:
        return Content(row.label)
    marks = {"suits this machine": model.recommended, "installed": model.installed}
    return Content.assemble(
        (f"{printable(one_line(row.label, width)):<{width}}", "bold"),
        f"{file_size(model.size) if model.size else '':>9}  {printable(model.note)}",
        ("".join(f" · {mark}" for mark, applies in marks.items() if applies), "italic"),
    )
