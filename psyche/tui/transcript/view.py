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
        self.earlier = 0
        """The position of the first message shown."""
        self._more = Static("· PgUp shows earlier messages ·", classes="divider")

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
    def overgrown(self) -> bool:
        return len(self.children) > _MAX_ENTRIES

    async def empty(self) -> None:
        self.earlier = 0
        await self.remove_children()

    async def show(self, transcript: MessagePage) -> None:
        """Puts these messages above whatever is there. Unless following, it shows the end of them."""
        await self._more.remove()
        self._more = Static("· PgUp shows earlier messages ·", classes="divider")
        self.earlier = transcript.earlier
        exchanges: list[list[Message]] = []
        for message in transcript.messages:
            if message.role == "user":
                exchanges.append([])
            elif not exchanges:  # Its question was forgotten, or an import began with a reply.
                exchanges.append([replace(message, role="user", content="…", calls=())])
            exchanges[-1].append(message)
        views: list[Widget] = [
            ExchangeView.restored(self._toolbox, question, replies) for question, *replies in exchanges
        ]
        first = self.children[0] if self.children else None
        await self.mount_all([self._more] * bool(self.earlier) + views, before=first)
        if first and not self.following:
            self.call_after_refresh(self._show_above, first)

    def add(self, entry: Widget) -> None:
        self.mount(entry)

    def report(self, content: Content) -> None:
        self.add(Static(content, classes="report"))

    def notice(self, notice: Notice) -> None:
        self.add(Static(Content(printable(notice.text)), classes=f"notice {notice.level}"))

    def divider(self, text: str) -> None:
        self.add(Static(Content(f"· {printable(text)} ·"), classes="divider"))

    def follow(self) -> None:
        """Keeps the end in view until the user scrolls away from it."""
        self._anchor_released = False  # anchor() leaves a released anchor released.
        self.anchor()

    def _show_above(self, entry: Widget) -> None:
        self.scroll_to(y=entry.virtual_region.y - self.size.height + 2, animate=False, immediate=True)
