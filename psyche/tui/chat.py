"""The chat screen: it passes keys to the mind, and the mind's events to the widgets."""

import asyncio
from collections.abc import Awaitable, Coroutine
from contextlib import aclosing
from typing import ClassVar, assert_never

from textual import events as ui
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from psyche import events, log
from psyche.clients.client import Client
from psyche.errors import InputError, StoreError
from psyche.events import Notice
from psyche.text import counted
from psyche.tui import commands, exchange, reports
from psyche.tui.launch import Launch
from psyche.tui.model_picker import ModelPicker
from psyche.tui.palette import SlashCommands
from psyche.tui.prompt import Prompt
from psyche.tui.status_line import StatusLine
from psyche.tui.suggestions import Suggestions
from psyche.tui.thought_panel import ThoughtPanel
from psyche.tui.transcript import RESUMED_MESSAGES, TranscriptView

_QUIT_HINT = "Press Ctrl+C again to quit"


class ChatScreen(Screen[None]):
    COMMANDS: ClassVar = {SlashCommands}
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+r", "thinking")]

    def __init__(self, client: Client, launch: Launch) -> None:
        super().__init__()
        self.client = client
        self.launch = launch
        self.episode_id = ""
        self.thinking = launch.settings.model.thinking
        self.transcript = TranscriptView()
        self.thoughts = ThoughtPanel()
        self.suggestions = Suggestions()
        self.prompt = Prompt(self)
        self.status_line = StatusLine()
        self._tasks: set[asyncio.Task[None]] = set()
        self._replies: set[asyncio.Task[None]] = set()
        self._in_order = asyncio.Lock()
        self._welcoming = False

    def compose(self) -> ComposeResult:
        yield from (self.transcript, self.thoughts, self.suggestions, self.prompt, self.status_line)

    def on_mount(self) -> None:
        self.status_line.thinking = self.thinking
        self._spawn(self._watch())
        self._spawn(self._one_at_a_time(self._begin()))

    async def on_unmount(self) -> None:
        if self._welcoming and self.status_line.status.model:  # Else the model picker covered the welcome.
            self.launch.home.welcomed.touch(0o600)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    # Keys

    def key_pressed(self, key: str) -> bool:
        if key in ("ctrl+c", "escape"):
            if not self.stop() and key == "ctrl+c":
                self._copy_clear_or_quit()
            return True
        self.status_line.hint = ""
        self._spawn(self.client.stir())
        self.suggestions.offer(self.prompt.text)
        suggested = self.suggestions.chosen
        match key:
            case "enter":
                self._submit(f"/{suggested.name}" if suggested else self.prompt.text)
            case "tab" if suggested:
                self.prompt.put(f"/{suggested.name}{' ' if suggested.argument else ''}")
            case "up" | "down" if suggested:
                self.suggestions.move(-1 if key == "up" else 1)
            case "pageup":
                self.transcript.scroll_page_up(animate=False)
            case "pagedown":
                self.transcript.scroll_page_down(animate=False)
            case _:
                return False
        return True

    def on_text_area_changed(self) -> None:
        self.suggestions.offer(self.prompt.text)

    def on_descendant_blur(self, _: ui.DescendantBlur) -> None:
        self.prompt.focus()

    async def action_thinking(self) -> None:
        await self.set_thinking(not self.thinking)

    def stop(self) -> bool:
        """Says whether anything that the user could see was running."""
        self._spawn(self._stop())
        return bool(self._replies) or self.status_line.status.activity in (
            "dreaming",
            "reading",
            "summarising",
        )

    async def _stop(self) -> None:
        """A task, so that it comes after a message that was only just sent, which is then stored first."""
        for task in self._replies:
            task.cancel()
        await self.client.rest()

    def _copy_clear_or_quit(self) -> None:
        if selected := self.prompt.selected_text or self.get_selected_text():
            self.app.copy_to_clipboard(selected)
            self.clear_selection()
            self.prompt.move_cursor(self.prompt.cursor_location)
            self.status_line.flash("Copied")
        elif self.prompt.text:
            self.prompt.put("")
        elif self.status_line.hint == _QUIT_HINT:
            self.app.exit()
        else:
            self.status_line.flash(_QUIT_HINT)

    def _submit(self, draft: str) -> None:
        self.transcript.follow()
        try:
            parsed = commands.parse(draft if draft.strip() else "/help")
        except InputError as error:
            self.transcript.notice(Notice(str(error), "warning"))
            return
        self.prompt.put("")
        if parsed:
            self.run_command(*parsed)
        else:
            self._spawn(self._send(draft))

    # What the commands do

    def run_command(self, command: commands.Command, argument: str = "") -> None:
        self._spawn(self._one_at_a_time(command.run(self, argument)))

    async def open_episode(self, *, new: bool) -> None:
        self.episode_id = await self.client.open_episode(new=new)
        transcript = await self.client.transcript(self.episode_id, RESUMED_MESSAGES)
        self.transcript.show(transcript)
        if new:
            self.transcript.divider("a new episode")
        self.transcript.follow()
        await self.client.attend(self.episode_id, thinking=self.thinking)

    async def empty_screen(self) -> None:
        for task in self._replies:
            task.cancel()
        await asyncio.gather(*self._replies, return_exceptions=True)
        self.thoughts.empty()
        await self.transcript.remove_children()

    async def set_thinking(self, thinking: bool) -> None:
        self.thinking = self.status_line.thinking = thinking
        self.status_line.flash(f"Thinking is {'on' if thinking else 'off'}")
        await self.client.attend(self.episode_id, thinking=thinking)

    def choose_model(self, wanted: str = "", *, keep: bool = True) -> None:
        self.app.push_screen(ModelPicker(self.client, wanted, keep=keep))

    # Talking to the mind

    async def _begin(self) -> None:
        launch = self.launch
        await self.open_episode(new=launch.new_episode)
        if not launch.settings.memory.enabled:
            self.transcript.notice(Notice("Memory is off. Nothing said here is saved."))
        elif not launch.home.welcomed.exists():
            self.transcript.report(reports.welcome(launch))
            self.transcript.report(commands.help_text())
            self._welcoming = True
        name = launch.settings.model.name
        if not name or await self.client.needs_download(name):
            self.choose_model(name, keep=False)

    async def _send(self, text: str) -> None:
        async with self._in_order:  # Behind any command typed before it.
            self.thoughts.empty()
            self.transcript.said(text)
            reply = self.transcript.reply()
        task = asyncio.current_task()
        assert task is not None
        self._replies.add(task)
        try:
            stream = self.client.respond(self.episode_id, text, thinking=self.thinking, origin="tui")
            await exchange.play(stream, reply, self.thoughts)
        except (InputError, StoreError):
            if not self.prompt.text:
                self.prompt.put(text)
            raise
        finally:
            self._replies.discard(task)

    async def _watch(self) -> None:
        async with aclosing(self.client.watch()) as ambient:
            async for event in ambient:
                self._show(event)

    def _show(self, event: events.AmbientEvent) -> None:
        match event:
            case events.StatusChanged(status):
                self.status_line.status = status
            case events.DreamStarted(sources):
                self.thoughts.begin(
                    f"☾ dreaming on {counted(len(sources), 'memory', 'memories')}", dream=True
                )
            case events.DreamDelta(text):
                self.thoughts.append(text)
            case events.DreamEnded(dream):
                self.thoughts.border_title = "☾ woken from a dream" if dream.interrupted else "☾ a dream"
            case events.Compacted():
                self.transcript.divider("older turns are now a summary, and can still be recalled")
            case Notice():
                self.transcript.notice(event)
            case _:
                assert_never(event)

    async def _one_at_a_time(self, work: Awaitable[None]) -> None:
        async with self._in_order:
            await work

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)

    def _reap(self, task: asyncio.Task[None]) -> None:
        """The one boundary for failures: each becomes a notice, and the app goes on."""
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and self.transcript.is_attached:
            self.transcript.notice(Notice(log.explain(error), "error"))
