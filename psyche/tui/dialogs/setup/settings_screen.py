"""`/settings`: the common settings, which are saved in config.toml as they are changed."""

import os
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import OptionList, Static

from psyche.config import REQUIREMENTS, load_settings, parse_setting
from psyche.config_writer import refuse_if_overridden, save_settings
from psyche.text import one_line, printable
from psyche.tui.dialogs.setup.question import Question
from psyche.tui.session.session import Session
from psyche.tui.transcript.reports import short_path
from psyche.types.errors import PsycheError

_COMMON = {
    "screen.theme": "Colours",
    "model.thinking": "Reason before answering",
    "chat.greetings": "Greet you when you come back",
    "mood.enabled": "Have moods",
    "dreams.enabled": "Learn and dream when left alone",
    "dreams.idle_seconds": "Seconds before falling asleep",
    "memory.enabled": "Remember what is said",
    "backups.enabled": "Back up each day",
    "tools.enabled": "Use tools, such as files",
    "tools.timeout_seconds": "Seconds that a tool may take",
    "model.context_tokens": "The window, in tokens",
    "model.max_reply_tokens": "The longest reply, in tokens",
    "model.temperature": "Temperature",
    "model.gpu_layers": "Layers on the GPU",
}
_WITH_A_MIND_ELSEWHERE = ("screen.theme", "model.thinking", "tools.enabled", "tools.timeout_seconds")
_OPPOSITES: dict[object, object] = {"dark": "light", "light": "dark"}


class SettingsScreen(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss"), Binding("r", "restart")]

    def __init__(self, session: Session, at_once: Mapping[str, Callable[[object], Awaitable[None]]]) -> None:
        """`at_once` applies each of the settings that need no restart."""
        super().__init__(classes="dialog")
        self._session = session
        self._at_once = at_once
        self._config = session.launch.home.config
        self._keys = list(_WITH_A_MIND_ELSEWHERE if session.launch.server else _COMMON)
        self._saved = load_settings(self._config, os.environ)
        self._list = OptionList()
        self._detail = Static(id="detail")
        self._hint = Static(id="message")

    def compose(self) -> ComposeResult:
        with VerticalGroup() as box:
            box.border_title = "Settings"
            yield from (self._list, self._detail, self._hint)

    def on_mount(self) -> None:
        self._draw()

    @on(OptionList.OptionHighlighted)
    def _show_detail(self, event: OptionList.OptionHighlighted) -> None:
        key = self._keys[event.option_index]
        when = "Changes at once" if key in self._at_once else "Needs a restart"
        self._detail.update(Content(f"{when}. It is {key} in {short_path(self._config)}"))

    @on(OptionList.OptionSelected)
    @work
    async def _change(self, event: OptionList.OptionSelected) -> None:
        key = self._keys[event.option_index]
        try:
            refuse_if_overridden([key])
            if (value := await self._new_value(key)) is not None:
                save_settings(self._config, {key: value})
                self._saved = load_settings(self._config, os.environ)
                if key in self._at_once:
                    await self._at_once[key](value)
        except PsycheError as error:
            self._show_failure(error)
        else:
            self._draw()

    async def action_restart(self) -> None:
        try:
            if any(map(self._awaits_restart, self._keys)):
                await self._session.restart({})
        except PsycheError as error:
            self._show_failure(error)

    async def _new_value(self, key: str) -> object:
        value = self._saved.value_of(key)
        if isinstance(value, bool):
            return not value
        if value in _OPPOSITES:
            return _OPPOSITES[value]
        lead = f"{REQUIREMENTS[key].capitalize()}."
        question = Question(_COMMON[key], lead, partial(parse_setting, key), text=_shown(value))
        return await self.app.push_screen_wait(question)

    def _awaits_restart(self, key: str) -> bool:
        in_use = self._session.launch.settings.value_of(key)
        return key not in self._at_once and self._saved.value_of(key) != in_use

    def _draw(self) -> None:
        highlighted = self._list.highlighted or 0
        self._list.set_options(map(self._row, self._keys))
        self._list.highlighted = highlighted
        restart = " · r restarts now" if any(map(self._awaits_restart, self._keys)) else ""
        self._hint.remove_class("failed").update(f"Enter changes it{restart} · Esc closes")

    def _row(self, key: str) -> Content:
        return Content.assemble(
            f"{_COMMON[key]:<34}",
            (_shown(self._saved.value_of(key)), "bold"),
            ("  after a restart" if self._awaits_restart(key) else "", "italic"),
        )

    def _show_failure(self, error: PsycheError) -> None:
        self._hint.add_class("failed").update(Content(printable(one_line(str(error), 300))))


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return str(value).removesuffix(".0")
