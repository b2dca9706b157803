"""One message in the transcript, with everything that answers it."""

from collections.abc import Sequence
from typing import Literal

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from psyche.agent.toolbox import Toolbox
from psyche.text import counted, printable
from psyche.tui.markdown.view import MarkdownView
from psyche.tui.transcript.recall_badge import RecallBadge
from psyche.tui.transcript.tool_view import ToolView
from psyche.types.calls import CANCELLED, ToolCall
from psyche.types.messages import Attachment, Message, MessageStatus

Ending = MessageStatus | Literal["failed", "unanswered"]

_MAX_SHOWN_CHARACTERS = 30_000
_ENDING_LABELS = {
    "complete": "",
    "cut": "✂ cut at the token limit",
    "interrupted": "■ interrupted",
    "failed": "✗ failed",
    "discarded": "■ not sent",
    "unanswered": "■ no reply",
}


class ExchangeView(VerticalGroup):
    """Text and tool calls can be added to this view before it is mounted."""

    def __init__(self, toolbox: Toolbox, text: str, attachments: Sequence[Attachment] = ()) -> None:
        super().__init__()
        self._toolbox = toolbox
        self._user_text = Static(_user_content(text, attachments), classes="said")
        self._steps: list[Widget] = []
        self._state_label = Static("queued", classes="mark")
        self.badge = RecallBadge()
        self._composed = False

    @classmethod
    def from_stored(cls, toolbox: Toolbox, message: Message, replies: Sequence[Message]) -> "ExchangeView":
        view = cls(toolbox, message.content, message.attachments)
        view.badge.show(message.recalled)
        for reply in replies:
            if reply.content:
                view.append(f"{reply.content}\n\n" if reply is not replies[-1] else reply.content)
            for call in reply.calls:
                view.add_tool_call(call).end(call.result or CANCELLED)
        if not view.answered:
            view.end("unanswered")
        else:
            view.end("interrupted" if replies[-1].calls else replies[-1].status)
        return view

    @property
    def answered(self) -> bool:
        return bool(self._steps)

    def compose(self) -> ComposeResult:
        self._composed = True
        return iter([self._user_text, *self._steps, self._state_label, self.badge])

    def show_waiting(self, reason: str = "") -> None:
        self._state_label.update(f"… {reason}".strip())
        self._state_label.display = True

    def append(self, text: str) -> None:
        if not self._steps or not isinstance(self._steps[-1], MarkdownView):
            self._add(MarkdownView())
        body = self._steps[-1]
        assert isinstance(body, MarkdownView)
        body.append(text)

    def add_tool_call(self, call: ToolCall) -> ToolView:
        self._add(view := ToolView(self._toolbox.describe(call)))
        return view

    def end(self, status: Ending) -> None:
        label = _ENDING_LABELS["unanswered" if status == "complete" and not self.answered else status]
        self._state_label.update(label)
        self._state_label.add_class("ended").display = bool(label)

    def _add(self, step: Widget) -> None:
        step.set_class(bool(self._steps) and type(step) is not type(self._steps[-1]), "apart")
        self._steps.append(step)
        self._state_label.display = False
        if self._composed and self.is_attached:
            self.call_later(self.mount, step, before=self._state_label)


def _user_content(text: str, attachments: Sequence[Attachment]) -> Content:
    if (hidden := len(text) - _MAX_SHOWN_CHARACTERS) > 0:
        text = f"{text[:_MAX_SHOWN_CHARACTERS]}… and {counted(hidden, 'more character')}"
    files = (f"\n+ {file.name} ({counted(len(file.text.splitlines()), 'line')})" for file in attachments)
    return Content.assemble(printable(text), (printable("".join(files)), "dim"))
