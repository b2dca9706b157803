"""The conversation on screen."""

from textual.containers import VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from psyche.events import Notice
from psyche.messages import Excerpt, Transcript
from psyche.text import counted, printable
from psyche.tui.reply import ReplyView

RESUMED_MESSAGES = 40

_MAX_ENTRIES = 200
_MAX_SHOWN_CHARACTERS = 30_000


class TranscriptView(VerticalScroll, can_focus=False):
    def show(self, transcript: Transcript) -> None:
        if transcript.earlier:
            self.divider(f"{counted(transcript.earlier, 'earlier message')}, which Psyche still remembers")
        recalled: tuple[Excerpt, ...] = ()
        for message in transcript.messages:
            if message.role == "user":
                self.said(message.content)
                recalled = message.recalled
            else:
                reply = self.reply()
                reply.append(message.content)
                reply.recalled(recalled)
                reply.end(message.status)

    def said(self, text: str) -> Widget:
        if (hidden := len(text) - _MAX_SHOWN_CHARACTERS) > 0:
            text = f"{text[:_MAX_SHOWN_CHARACTERS]}… and {counted(hidden, 'more character')}"
        return self._add(Static(Content(printable(text)), classes="said"))

    def reply(self) -> ReplyView:
        self._add(view := ReplyView())
        return view

    def report(self, content: Content) -> None:
        self._add(Static(content, classes="report"))

    def notice(self, notice: Notice) -> None:
        self._add(Static(Content(printable(notice.text)), classes=f"notice {notice.level}"))

    def divider(self, text: str) -> None:
        self._add(Static(Content(f"· {text} ·"), classes="divider"))

    def follow(self) -> None:
        """Keeps the end in view until the user scrolls away from it."""
        self._anchor_released = False
        self.anchor()

    def _add(self, entry: Widget) -> Widget:
        self.mount(entry)
        if len(self.children) > _MAX_ENTRIES:
            self.remove_children(self.children[:-_MAX_ENTRIES])
        return entry
