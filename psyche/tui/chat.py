"""The chat screen: its layout, and what each key does."""

from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from psyche import log
from psyche.clients.client import Client
from psyche.tui.commands import actions, table
from psyche.tui.commands.memory import browse
from psyche.tui.commands.palette import SlashCommands
from psyche.tui.input import mentions
from psyche.tui.input.approval import ApprovalPanel
from psyche.tui.input.message_box import MessageBox
from psyche.tui.input.suggestions import Suggestion, Suggestions
from psyche.tui.launch import Launch
from psyche.tui.panels.status_line import StatusLine
from psyche.tui.panels.thought_panel import ThoughtPanel
from psyche.tui.session import watcher
from psyche.tui.session.session import Session
from psyche.tui.session.task_queue import TaskQueue
from psyche.tui.session.widgets import ChatWidgets
from psyche.tui.terminal import editor
from psyche.tui.transcript import reports
from psyche.tui.transcript.recall_badge import RecallBadge
from psyche.tui.transcript.tool_view import ToolView
from psyche.tui.transcript.view import TranscriptView
from psyche.types.errors import InputError
from psyche.types.events import Notice

_MOOD_SECONDS = 30
_STOPPABLE = ("dreaming", "thinking back", "reading", "summarising")
_QUIT_HINT = "Press Ctrl+C again to quit"
_END_TOOL_HINT = "A tool is running. Press Ctrl+C again to end it"


class ChatScreen(Screen[None]):
    COMMANDS: ClassVar = {SlashCommands}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r", "thinking"),
        Binding("ctrl+g", "editor"),
        Binding("ctrl+o", "tool_output"),
        Binding("ctrl+t", "recalled"),
    ]

    def __init__(self, client: Client, launch: Launch) -> None:
        super().__init__()
        self.launch = launch
        self.transcript = TranscriptView(launch.toolbox)
        self.thoughts = ThoughtPanel()
        self.suggestions = Suggestions(self._suggest)
        self.message_box = MessageBox(self._key_pressed)
        self.approval = ApprovalPanel(self.message_box.insert)
        self.status_line = StatusLine()
        self.tasks = TaskQueue(self._report)
        widgets = ChatWidgets(
            transcript=self.transcript,
            thoughts=self.thoughts,
            approval=self.approval,
            message_box=self.message_box,
            status_line=self.status_line,
        )
        self.session = Session(client, launch, widgets, self.tasks)
        self._welcoming = False

    def compose(self) -> ComposeResult:
        yield from (
            self.transcript,
            self.thoughts,
            self.approval,
            self.suggestions,
            self.message_box,
            self.status_line,
        )

    def on_mount(self) -> None:
        self.status_line.thinking = self.session.thinking
        self.tasks.spawn(watcher.watch(self.session))
        self.tasks.do(self._begin)
        self.set_interval(_MOOD_SECONDS, lambda: self.tasks.do(self.session.show_mood))

    async def on_unmount(self) -> None:
        if self._welcoming and self.status_line.status.model:  # Else the model picker covered the welcome.
            self.launch.home.welcomed.touch(0o600)
        await self.tasks.close()

    def on_text_area_changed(self) -> None:
        self.suggestions.offer(self.message_box.before_cursor)
        if not (self.message_box.editing or self.message_box.browsing):
            self.session.draft(self.message_box.text)

    def on_descendant_blur(self) -> None:
        self.message_box.focus()

    def on_screen_resume(self) -> None:
        self.approval.disturb()

    async def action_thinking(self) -> None:
        await actions.set_thinking(self.session, not self.session.thinking)

    def action_editor(self) -> None:
        try:
            self.message_box.put(editor.edit(self.app, self.message_box.text, self.launch.home.data))
        except InputError as error:
            self.transcript.notice(Notice(str(error), "warning"))

    def action_tool_output(self) -> None:
        views = list(self.transcript.query(ToolView))
        expanded = not any(view.expanded for view in views)
        for view in views:
            view.show_output(expanded)

    def action_recalled(self) -> None:
        if badges := [badge for badge in self.transcript.query(RecallBadge) if badge.memory_ids]:
            badges[-1].open()
        else:
            self.status_line.flash("Nothing has been recalled here yet")

    def on_recall_badge_opened(self, event: RecallBadge.Opened) -> None:
        self.tasks.do(partial(browse, self.session, "", event.memory_ids))

    def on_slash_commands_chosen(self, event: SlashCommands.Chosen) -> None:
        self.run_command(event.command)

    def run_command(self, command: table.Command, argument: str = "") -> None:
        self.transcript.follow()
        self.tasks.do(partial(command.run, self.session, argument))

    def stop(self) -> bool:
        """Says whether anything that the user could see was running."""
        replies = self.session.replies
        if replies.tool and not self.approval.asking and self.status_line.hint != _END_TOOL_HINT:
            self.status_line.flash(_END_TOOL_HINT, seconds=5)
            return True
        if replies.busy:
            self.status_line.hint = ""
        self.tasks.do(self.session.stop)
        return replies.busy or self.status_line.status.activity in _STOPPABLE

    def _report(self, error: BaseException) -> None:
        """The one boundary for failures: each becomes a notice, and the app goes on."""
        if self.transcript.is_attached:
            self.transcript.notice(Notice(log.explain(error), "error"))

    async def _begin(self) -> None:
        launch, client = self.launch, self.session.client
        await self.session.start(new=launch.new_episode, private=launch.private, persona=launch.persona)
        if not (launch.settings.memory.enabled or launch.server):
            self.transcript.notice(Notice("Memory is off. Nothing said here is saved."))
        elif launch.server:
            self.transcript.notice(Notice(f"The mind is at {launch.server}. Tools run here."))
        elif not (launch.private or launch.home.welcomed.exists()):
            self.transcript.report(table.help_text())
            self.transcript.report(reports.welcome(launch))
            self._welcoming = True
        for warning in launch.warnings:
            self.transcript.notice(Notice(warning, "warning"))
        await self.session.greet()
        running = (await client.status()).model
        wanted = "" if launch.server else launch.settings.model.name
        if not running or (running in wanted and await client.models.needs_download(wanted)):
            actions.choose_model(self.session, wanted, keep=False)

    def _key_pressed(self, event: events.Key | events.Paste) -> bool:
        key = event.key if isinstance(event, events.Key) else "paste"
        if key in ("ctrl+c", "escape"):
            if not self.stop():
                self._when_idle(key)
            return True
        self.status_line.hint = ""
        self.session.user_active()
        if self.approval.take(key, event.time) or self._complete(key):
            return True
        match key:
            case "enter":
                self._submit(self.message_box.text)
            case "pageup" if self.transcript.scroll_y <= 0:
                self.transcript.release_anchor()
                self.tasks.do(self.session.show_earlier)
            case "pageup":
                self.transcript.scroll_page_up(animate=False)
            case "pagedown":
                self.transcript.page_down()
            case _:
                return False
        return True

    def _suggest(self, before_cursor: str) -> list[Suggestion]:
        return mentions.suggestions(before_cursor, self.launch.workspace) + table.suggestions(before_cursor)

    def _complete(self, key: str) -> bool:
        self.suggestions.offer(self.message_box.before_cursor)
        chosen = self.suggestions.chosen
        if chosen is None or self.message_box.browsing:
            return False
        if key in ("up", "down"):
            self.suggestions.move(-1 if key == "up" else 1)
        elif key == "tab":
            self.message_box.complete(chosen.typed, chosen.text)
        elif key == "enter" and chosen.typed == self.message_box.text and chosen.text.startswith("/"):
            self._submit(chosen.text)
        else:
            return False
        return True

    def _when_idle(self, key: str) -> None:
        if key == "escape":
            if self.message_box.editing:
                self.message_box.reset()
        elif selected := self.message_box.selected_text or self.get_selected_text():
            actions.copy(self.session, selected)
            self.clear_selection()
            self.message_box.move_cursor(self.message_box.cursor_location)
        elif self.message_box.text or self.message_box.editing:
            self.message_box.reset()
        elif self.status_line.hint == _QUIT_HINT:
            self.app.exit()
        else:
            self.status_line.flash(_QUIT_HINT)

    def _submit(self, draft: str) -> None:
        self.transcript.follow()
        try:
            parsed = table.parse(draft if draft.strip() else "/help")
            attachments = (
                () if parsed else mentions.attach(draft, self.message_box.pasted, self.launch.workspace)
            )
        except InputError as error:
            self.transcript.notice(Notice(str(error), "warning"))
            return
        replacing, pasted = self.message_box.editing, self.message_box.pasted
        self.message_box.accept()
        if parsed:
            self.run_command(*parsed)
        else:
            self.tasks.do(partial(self.session.send, draft, attachments, pasted, replacing=replacing))
