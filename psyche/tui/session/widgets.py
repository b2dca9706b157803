"""The parts of the chat screen that the session, the watcher and the commands write to."""

from dataclasses import dataclass

from textual.app import App

from psyche.tui.input.approval import ApprovalPanel
from psyche.tui.input.message_box import MessageBox
from psyche.tui.panels.status_line import StatusLine
from psyche.tui.panels.thought_panel import ThoughtPanel
from psyche.tui.transcript.view import TranscriptView


@dataclass(frozen=True)
class ChatWidgets:
    transcript: TranscriptView
    thoughts: ThoughtPanel
    approval: ApprovalPanel
    message_box: MessageBox
    status_line: StatusLine

    @property
    def app(self) -> App[object]:
        return self.transcript.app
