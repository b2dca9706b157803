"""The chat screen: its layout, and what each key does."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from psyche import log
from psyche.clients import reminders
from psyche.clients.client import Client
from psyche.tui.commands import actions, table
from psyche.tui.commands.memory import browse, show_forget_offers
from psyche.tui.commands.palette import SlashCommands
from psyche.tui.commands.welcome import welcome_if_new
from psyche.tui.input import mentions
from psyche.tui.input.approval import ApprovalPanel
from psyche.tui.input.message_box import MessageBox
from psyche.tui.input.suggestions import Suggestion, Suggestions
from psyche.tui.launch import Launch
from psyche.tui.panels.due_panel import DuePanel
from psyche.tui.panels.status_line import StatusLine
from psyche.tui.panels.thought_panel import ThoughtPanel
from psyche.tui.session import watcher
from psyche.tui.session.session import Session
from psyche.tui.session.task_queue import TaskQueue
from psyche.tui.session.widgets import ChatWidgets
from psyche.tui.terminal import editor
from psyche.tui.transcript.recall_badge import RecallBadge
from psyche.tui.transcript.tool_view import ToolView
from psyche.tui.transcript.view import TranscriptView
from psyche.types.errors import InputError
from psyche.types.events import Notice

_MOOD_REFRESH_SECONDS = 30
_STOPPABLE_ACTIVITIES = ("dreaming", "thinking back", "reading", "summarising")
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
        self.due = DuePanel()
        self.suggestions = Suggestions(self._suggest)
        self.message_box = MessageBox(self._intercept_key)
        self.approval = ApprovalPanel(self.message_box.insert)
        self.status_line = StatusLine()
        self.tasks = TaskQueue(self._show_failure)
        widgets = ChatWidgets(
            transcript=self.transcript,
            thoughts=self.thoughts,
            approval=self.approval,
            message_box=self.message_box,
            status_line=self.status_line,
        )
        self.session = Session(client, launch, widgets, self.tasks, on_reply_ended=self._show_forget_offers)

    def compose(self) -> ComposeResult:
        yield from (
            self.transcript,
            self.thoughts,
            self.due,
            self.approval,
            self.suggestions,
            self.message_box,
            self.status_line,
        )

    def on_mount(self) -> None:
        self.status_line.thinking = self.session.thinking
        self.message_box.set_draft(self.launch.draft)
        self.tasks.spawn(watcher.watch(self.session))
        self.tasks.enqueue(self._start_session)
        self.set_interval(_MOOD_REFRESH_SECONDS, lambda: self.tasks.enqueue(self.session.refresh_mood))

    async def on_unmount(self) -> None:
        await self.tasks.close()
        await self.session.tools.close()

    def on_text_area_changed(self) -> None:
        self.suggestions.update_for(self.message_box.before_cursor)
        if not (self.message_box.editing or self.message_box.showing_history):
            self.session.share_draft(self.message_box.text)

    def on_descendant_blur(self) -> None:
        self.message_box.focus()

    def on_screen_resume(self) -> None:
        self.approval.restart_quiet_period()
        self._show_forget_offers()

    async def action_thinking(self) -> None:
        await actions.set_thinking(self.session, not self.session.thinking)

    def action_editor(self) -> None:
        try:
            self.message_box.set_draft(editor.edit(self.app, self.message_box.text, self.launch.home.data))
        except InputError as error:
            self.transcript.add_notice(Notice(str(error), "warning"))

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
        self.tasks.enqueue(partial(browse, self.session, query="", recalled=event.memory_ids))

    def on_slash_commands_chosen(self, event: SlashCommands.Chosen) -> None:
        self.run_command(event.command)

    def run_command(self, command: table.Command, argument: str = "") -> None:
        self.transcript.follow()
        self.tasks.enqueue(partial(command.run, self.session, argument))

    def stop(self) -> bool:
        """Stops the current reply and background work. Returns whether the user could see any running."""
        reply_queue = self.session.reply_queue
        if reply_queue.running_tool and not self.approval.asking and self.status_line.hint != _END_TOOL_HINT:
            self.status_line.flash(_END_TOOL_HINT, seconds=5)
            return True
        if reply_queue.busy:
            self.status_line.hint = ""
        self.tasks.enqueue(self.session.stop)
        return reply_queue.busy or self.status_line.status.activity in _STOPPABLE_ACTIVITIES

    def _show_forget_offers(self) -> None:
        if self.session.forget_offers and self.transcript.is_attached:
            self.tasks.enqueue(partial(show_forget_offers, self.session))

    def _show_failure(self, error: BaseException) -> None:
        """The one boundary for failures: each becomes a notice, and the app goes on."""
        if self.transcript.is_attached:
            self.transcript.add_notice(Notice(log.explain(error), "error"))

    async def _start_session(self) -> None:
        launch, client = self.launch, self.session.client
        await self.session.start(new=launch.new_episode, private=launch.private, persona=launch.persona)
        self.session.tools.list_new_servers()
        if not (launch.settings.memory.enabled or launch.server):
            self.transcript.add_notice(Notice("Memory is off. Nothing said here is saved."))
        elif launch.server:
            self.transcript.add_notice(Notice(f"The mind is at {launch.server}. Tools run here."))
        for warning in [*launch.warnings, *self.session.tools.misnamed()]:
            self.transcript.add_notice(Notice(warning, "warning"))
        await self.session.greet()
        self.tasks.spawn(reminders.watch(client, self.due.show, lambda _: self.app.bell()))
        current = (await client.status()).model
        wanted = "" if launch.server else launch.settings.model.name
        if not current or (current in wanted and await client.models.needs_download(wanted)):
            actions.choose_model(self.session, wanted, keep=False)
        else:
            await welcome_if_new(self.session)

    def _intercept_key(self, event: events.Key | events.Paste) -> bool:
        """Returns True if the key was used here, and so must not reach the draft."""
        key = event.key if isinstance(event, events.Key) else "paste"
        if key in ("ctrl+c", "escape"):
            if not self.stop():
                self._cancel_key_when_idle(key)
            return True
        self.status_line.hint = ""
        self.session.user_active()
        if self.approval.intercept_key(key, event.time) or self._handle_suggestion_key(key):
            return True
        match key:
            case "enter":
                self._submit(self.message_box.text)
            case "pageup" if self.transcript.scroll_y <= 0:
                self.transcript.release_anchor()
                self.tasks.enqueue(self.session.show_earlier)
            case "pageup":
                self.transcript.scroll_page_up(animate=False)
            case "pagedown":
                self.transcript.page_down()
            case _:
                return False
        return True

    def _suggest(self, before_cursor: str) -> list[Suggestion]:
        return mentions.suggestions(before_cursor, self.launch.workspace) + table.suggestions(before_cursor)

    def _handle_suggestion_key(self, key: str) -> bool:
        self.suggestions.update_for(self.message_box.before_cursor)
        chosen = self.suggestions.chosen
        if chosen is None or self.message_box.showing_history:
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

    def _cancel_key_when_idle(self, key: str) -> None:
        """What Esc and Ctrl+C do when there is nothing to stop."""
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
        except InputError as error:
            self.transcript.add_notice(Notice(str(error), "warning"))
            return
        replacing, pasted = self.message_box.editing, self.message_box.pasted
        self.message_box.accept()
        if parsed:
            self.run_command(*parsed)
        else:
            self.tasks.enqueue(partial(self._send, draft, pasted, replacing=replacing))

    async def _send(self, draft: str, pasted: Sequence[str], *, replacing: bool) -> None:
        attach = partial(mentions.attach, draft, pasted, self.launch.workspace)
        try:
            attachments = await asyncio.to_thread(attach) if "@" in draft else ()  # A PDF can take seconds.
        except InputError as error:
            self.transcript.add_notice(Notice(str(error), "warning"))
            if self.message_box.restore_draft(draft):
                self.message_box.pasted, self.message_box.editing = list(pasted), replacing
            return
        await self.session.send(draft, attachments, pasted, replacing=replacing)
