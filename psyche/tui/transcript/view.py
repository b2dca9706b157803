"""The conversation on screen. Only its end is mounted, so a long episode costs no more than a short one."""

from dataclasses import replace

from textual.containers import VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from psyche.agent.toolbox import Toolbox
from psyche.text import printable
from psyche.tui.transcript.exchange import ExchangeView
from psyche.types.events import Notice
from psyche.types.messages import Message, MessagePage

PAGE_MESSAGES = 20

_MAX_ENTRIES = 40


class TranscriptView(VerticalScroll, can_focus=False):
    def __init__(self, toolbox: Toolbox) -> None:
        super().__init__()
        self._toolbox = toolbox
        self.first_position = 0
        """The position in the episode of the first message shown."""
        self._earlier_hint = Static("· PgUp shows earlier messages ·", classes="divider")

    def page_down(self) -> None:
        if self.scroll_y + self.size.height >= self.max_scroll_y:
            self.follow()
        else:
            self.scroll_page_down(animate=False)

    def on_mouse_scroll_down(self) -> None:
        if self.scroll_y >= self.max_scroll_y:
            self.call_after_refresh(self.follow)

    @property
    def following(self) -> bool:
        return self.is_anchored and not self._anchor_released

    @property
    def has_too_many_entries(self) -> bool:
        return len(self.children) > _MAX_ENTRIES

    async def clear(self) -> None:
        self.first_position = 0
        await self.remove_children()

    async def prepend(self, page: MessagePage) -> None:
        """Puts a page of messages above those shown. Unless the view is following, scrolls to its end."""
        await self._earlier_hint.remove()
        self._earlier_hint = Static("· PgUp shows earlier messages ·", classes="divider")
        self.first_position = page.earlier
        exchanges: list[list[Message]] = []
        for message in page.messages:
            if message.role == "user":
                exchanges.append([])
            elif not exchanges:
                # The user's message was forgotten, or an import began with a reply.
                exchanges.append([replace(message, role="user", content="…", calls=())])
            exchanges[-1].append(message)
        views: list[Widget] = [
            ExchangeView.from_stored(self._toolbox, message, replies) for message, *replies in exchanges
        ]
        first = self.children[0] if self.children else None
        if self.first_position:
            views.insert(0, self._earlier_hint)
        await self.mount_all(views, before=first)
        if first and not self.following:
            self.call_after_refresh(self._show_above, first)

    def add(self, entry: Widget) -> None:
        self.mount(entry)

    def add_report(self, content: Content) -> None:
        self.add(Static(content, classes="report"))

    def add_notice(self, notice: Notice) -> None:
        self.add(Static(Content(printable(notice.text)), classes=f"notice {notice.level}"))

    def add_divider(self, text: str) -> None:
        self.add(Static(Content(f"· {printable(text)} ·"), classes="divider"))

    def follow(self) -> None:
        """Keeps the end in view until the user scrolls away from it."""
        self._anchor_released = False  # Textual's anchor() does not undo a release by scrolling.
        self.anchor()

    def _show_above(self, entry: Widget) -> None:
        self.scroll_to(y=entry.virtual_region.y - self.size.height + 2, animate=False, immediate=True)
