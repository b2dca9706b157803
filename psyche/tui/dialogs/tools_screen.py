"""`/tools`: every tool and what it costs, and the state of each MCP server."""

from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import OptionList, Static

from psyche.agent.servers.server import ToolServer
from psyche.agent.tool_manager import NameList
from psyche.text import one_line, printable
from psyche.tui.dialogs.tool_rows import Row, ToolTable, tool_table
from psyche.tui.session.session import Session
from psyche.types.errors import PsycheError

_POLL_SECONDS = 0.3


class ToolsScreen(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q", "dismiss"),
        Binding("space", "switch"),
        Binding("a", "allow"),
        Binding("r", "restart"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__(classes="dialog")
        self._session = session
        self._manager = session.tools
        self._table = ToolTable("", [])
        self._drawn_for: object = None
        self._lead = Static(classes="lead")
        self._list = OptionList()
        self._detail = Static(id="detail")
        self._hint = Static(id="message")

    def compose(self) -> ComposeResult:
        with Vertical() as box:
            box.border_title = "Tools"
            yield from (self._lead, self._list, self._detail, self._hint)

    def on_mount(self) -> None:
        self._draw()
        self.set_interval(_POLL_SECONDS, self._draw_if_changed)

    @on(OptionList.OptionSelected)
    def action_switch(self) -> None:
        row = self._row
        if row.name and self._toggle("disabled", row.name) and row.server:
            self._manager.list_new_servers()
            if not self._manager.is_on(row.server):
                self._session.tasks.spawn(row.server.stop())

    def action_allow(self) -> None:
        if self._row.can_be_allowed:
            self._toggle("allowed", self._row.name)

    def action_restart(self) -> None:
        server = self._row.server
        if server and self._manager.is_on(server):
            self._restart(server)

    @work
    async def _restart(self, server: ToolServer) -> None:
        try:
            await self._manager.restart(server)
        except PsycheError as error:
            self._show_error(error)
        else:
            self._draw()

    @on(OptionList.OptionHighlighted)
    def _show_detail(self) -> None:
        row = self._row
        keys = [
            *(["Enter turns it on or off"] if row.name else []),
            *(["a allows it for good, or not"] if row.can_be_allowed else []),
            *(["r starts it again"] if row.server and self._manager.is_on(row.server) else []),
        ]
        self._detail.update(Content(printable(row.detail)))
        self._hint.remove_class("failed").update(" · ".join([*keys, "Esc closes"]))

    @property
    def _row(self) -> Row:
        return self._table.rows[self._list.highlighted or 0]

    @property
    def _window(self) -> int:
        session = self._session
        return (
            session.widgets.status_line.status.context_size or session.launch.settings.model.expected_window
        )

    def _toggle(self, setting: NameList, name: str) -> bool:
        try:
            self._manager.toggle(setting, name)
        except PsycheError as error:
            self._show_error(error)
            return False
        self._draw()
        return True

    def _show_error(self, error: PsycheError) -> None:
        self._hint.add_class("failed").update(Content(printable(one_line(str(error), 300))))

    def _states(self) -> object:
        return self._window, [(server.state, server.tools) for server in self._manager.servers]

    def _draw_if_changed(self) -> None:
        if self._states() != self._drawn_for:
            self._draw()

    def _draw(self) -> None:
        """The highlight stays on its tool, though a server may have added rows above it."""
        name = self._row.name if self._table.rows else None
        self._drawn_for = self._states()
        self._table = tool_table(
            self._manager,
            self._window,
            enabled=self._session.launch.settings.tools.enabled,
            always=self._session.approver.allowed_scopes,
        )
        self._lead.update(Content(self._table.summary))
        scrolled = self._list.scroll_y
        self._list.set_options(row.line for row in self._table.rows)
        self._list.scroll_y = scrolled
        self._list.highlighted = next((n for n, row in enumerate(self._table.rows) if row.name == name), 0)
        self._show_detail()
