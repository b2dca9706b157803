"""Finding, resuming, renaming and exporting episodes."""

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from psyche import log
from psyche.clients.client import Client
from psyche.text import counted, day, printable
from psyche.tui.dialogs import episode_export
from psyche.tui.launch import Launch
from psyche.types.errors import PsycheError
from psyche.types.messages import EpisodeListing

_MAX_LISTED = 200
_KEYS = "Enter resumes · Ctrl+R renames · Ctrl+S saves as Markdown · Esc closes"


class EpisodePicker(ModalScreen[str]):
    """Dismissed with the id of the episode to resume."""

    AUTO_FOCUS = "#search"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back"),
        Binding("up", "move('cursor_up')"),
        Binding("down", "move('cursor_down')"),
        Binding("pageup", "move('page_up')"),
        Binding("pagedown", "move('page_down')"),
        Binding("ctrl+r,f2", "rename"),
        Binding("ctrl+s", "export"),
    ]

    def __init__(self, client: Client, launch: Launch, query: str) -> None:
        super().__init__(classes="dialog")
        self._client = client
        self._launch = launch
        self._episodes: list[EpisodeListing] = []
        self._search = Input(query, "Search by any words said", id="search", compact=True)
        self._title = Input(placeholder="A title, or nothing for the first message", id="title", compact=True)
        self._title.display = False
        self._list = OptionList()
        self._list.can_focus = False
        self._hint = Static(_KEYS, id="message")

    @property
    def _chosen(self) -> EpisodeListing | None:
        return None if self._list.highlighted is None else self._episodes[self._list.highlighted]

    def compose(self) -> ComposeResult:
        with Vertical() as box:
            box.border_title = "Episodes"
            yield from (self._search, self._title, self._list, self._hint)

    async def on_mount(self) -> None:
        await self._load()

    @on(Input.Changed, "#search")
    async def _load(self) -> None:
        self._episodes = await self._client.history.episodes(self._search.value, _MAX_LISTED)
        self._list.set_options(map(_row, self._episodes))
        self._list.highlighted = 0 if self._episodes else None
        self._show_hint(_KEYS if self._episodes else "No episode matches. Esc closes")

    @on(Input.Submitted, "#search")
    @on(OptionList.OptionSelected)
    def _resume(self) -> None:
        if self._chosen:
            self.dismiss(self._chosen.id)

    @on(Input.Submitted, "#title")
    async def _rename(self) -> None:
        if self._chosen:
            highlighted = self._list.highlighted
            await self._client.history.rename_episode(self._chosen.id, self._title.value)
            await self._load()
            self._list.highlighted = highlighted
        self.action_back()

    async def action_move(self, action: str) -> None:
        if not self._title.display:
            await self._list.run_action(action)

    def action_rename(self) -> None:
        if self._chosen:
            self._title.value = printable(self._chosen.title)
            self._search.display, self._title.display = False, True
            self._title.focus()
            self._show_hint("Enter renames · Esc cancels")

    async def action_export(self) -> None:
        if episode := self._chosen:
            try:
                page = await self._client.history.transcript(episode.id)
                path = episode_export.save(episode, page, self._launch.workspace.root, self._launch.toolbox)
                self._show_hint(f"Saved as {path}")
            except PsycheError as error:
                self._show_hint(log.explain(error))

    def action_back(self) -> None:
        if not self._title.display:
            self.dismiss(None)
            return
        self._search.display, self._title.display = True, False
        self._search.focus()
        self._show_hint(_KEYS)

    def _show_hint(self, text: str) -> None:
        self._hint.update(Content(printable(text)))


def _row(episode: EpisodeListing) -> Content:
    details = f"{day(episode.active_at):>11} {counted(episode.messages, 'message'):>14}  "
    return Content.assemble((details, "dim"), printable(episode.title))
