"""The user's dealings with the mind: the open episode, and what is sent, retried and taken back in it."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress

from psyche.agent.approval import ApprovalRequest, Approver, Decision
from psyche.agent.loop import Agent
from psyche.agent.servers.server import ToolServer
from psyche.agent.tool_manager import ToolManager
from psyche.clients.client import Client
from psyche.config_writer import save_settings
from psyche.tui.launch import Launch, Restart
from psyche.tui.session.forget_offers import ForgetFinder, ForgetOffer, NothingToForgetError
from psyche.tui.session.reply_queue import ReplyQueue
from psyche.tui.session.task_queue import TaskQueue
from psyche.tui.session.widgets import ChatWidgets
from psyche.tui.transcript.exchange import ExchangeView
from psyche.tui.transcript.greeting import GreetingView
from psyche.tui.transcript.view import PAGE_MESSAGES
from psyche.types.calls import Options
from psyche.types.errors import ConfigError, InputError, LinkError
from psyche.types.events import Notice
from psyche.types.messages import DEFAULT_PERSONA, Attachment, now

_HISTORY_ENTRIES = 500
_MAX_DRAFT_CHARACTERS = 20_000


class Session:
    def __init__(
        self,
        client: Client,
        launch: Launch,
        widgets: ChatWidgets,
        tasks: TaskQueue,
        on_reply_ended: Callable[[], None],
    ) -> None:
        self.client = client
        self.launch = launch
        self.widgets = widgets
        self.tasks = tasks
        self._on_reply_ended = on_reply_ended
        self.episode_id = ""
        self.private = False
        self.persona = ""
        self._last_key_at = now()
        self.thinking = launch.settings.model.thinking
        self.tools = ToolManager(launch.toolbox, launch.home, launch.settings)
        self.tools.on_started = self._server_started
        self._tools_in_use = False
        """Whether a message has been sent since the episode was opened, so that its tools must stay."""
        self.approver = Approver(self._ask_approval)
        self._agent = Agent(
            client,
            launch.toolbox,
            launch.settings.tools,
            launch.workspace,
            self.approver,
            offer_to_forget=self._add_forget_offer,
            is_private=lambda: self.private,
        )
        self.forget_offers: list[ForgetOffer] = []
        """The model's offers wait here until no reply is running, because forgetting stops any reply."""
        self.reply_queue = ReplyQueue(self._agent, widgets.thoughts, widgets.transcript.add_notice)
        self._pending_erasures = 0
        """How many erasures this screen has asked for whose `Erased` events have not yet arrived."""
        self._draft_restored = False
        """Whether the last message failed, and its text was put back in the message box."""

    @property
    def options(self) -> Options:
        return self._agent.options(thinking=self.thinking)

    @property
    def forget_finder(self) -> ForgetFinder:
        return ForgetFinder(self.client, self.launch.toolbox, self.episode_id, private=self.private)

    def require_memory(self) -> None:
        if not self.launch.settings.memory.enabled:
            raise InputError("Memory is off. Set `memory.enabled` to true to use it.")

    async def set_active_episode(self) -> None:
        with suppress(LinkError):  # `recover` makes this call again after a reconnection.
            await self.client.set_active_episode(self.episode_id, self.options)

    async def apply_tools(self) -> None:
        """Gives the model the tools as they now are, and lets it read them ahead of the next message."""
        before = self.options
        self.tools.apply()
        if self.options != before:
            await self.set_active_episode()

    async def start(self, *, new: bool, private: bool, persona: str | None = None) -> None:
        persona = persona or self.persona or None
        opening = (
            self.client.open_private(persona)
            if private
            else self.client.open_episode(new=new, persona=persona)
        )
        await self._open_episode(await opening, private=private)
        if private:
            self.widgets.transcript.add_divider(
                "private: memories are recalled, and nothing said here is kept"
            )
        elif new:
            self.widgets.transcript.add_divider("a new episode")

    async def restart(self, changes: Mapping[str, object]) -> None:
        """Saves these settings, and has the chat opened again with all that has been saved."""
        if self.private and (await self.client.history.transcript(self.episode_id, 1)).messages:
            raise InputError(
                "That restarts the chat, which would end this conversation. Leave /private first."
            )
        if changes:
            save_settings(self.launch.home.config, changes)
        await self.reply_queue.stop_all()
        draft = self.widgets.message_box.text
        self.widgets.app.exit(Restart(draft, self.private, self.persona, has_new_model=bool(changes)))

    def user_active(self) -> None:
        """Tells the mind of a key press. After a long enough absence, Psyche may greet the user."""
        if self.widgets.status_line.disconnected:
            return
        self.tasks.spawn(self.client.user_active())
        away = now() - self._last_key_at
        self._last_key_at = now()
        if away.total_seconds() >= self.launch.settings.dreams.idle_seconds:
            self.tasks.enqueue(self.greet)

    def share_draft(self, text: str) -> None:
        """Lets the model read ahead. A draft is never sent to a mind on a server."""
        is_message = text.strip() and not text.startswith("/") and len(text) <= _MAX_DRAFT_CHARACTERS
        if (
            is_message
            and self.episode_id
            and not (self.reply_queue.busy or self.launch.server or self.widgets.status_line.disconnected)
        ):
            self.tasks.spawn(self.client.draft(self.episode_id, text, self.options))

    async def greet(self) -> None:
        if not self.reply_queue.busy and (greeting := await self.client.greet(self.episode_id)):
            self.widgets.transcript.add(GreetingView(greeting))

    def resume_episode(self, episode_id: str | None) -> None:
        """Opens the episode that a dialog was dismissed with, if there is one."""
        if episode_id:
            self.tasks.enqueue(lambda: self._resume(episode_id))

    async def _resume(self, episode_id: str) -> None:
        await self.client.resume_episode(episode_id)
        await self._open_episode(episode_id, private=False)

    async def erase(self, change: Callable[[], Awaitable[None]]) -> None:
        """Makes a change that erases text from memory, then removes that text from the screen too."""
        await self.reply_queue.stop_all()
        self._pending_erasures += 1
        try:
            await change()
        except InputError:  # The change was refused, so no `Erased` event will come.
            self._pending_erasures -= 1
            raise
        finally:
            await self._refresh_after_erasure()

    async def handle_erased(self) -> None:
        """Redraws after an erasure by another client. `erase` has already redrawn for this screen's own."""
        if self._pending_erasures:
            self._pending_erasures -= 1
        elif not self.reply_queue.busy:
            await self._refresh_after_erasure()

    async def _refresh_after_erasure(self) -> None:
        self._draft_restored = False
        await self._reset_history()
        await self._redraw()
        await self.refresh_mood()

    async def refresh_mood(self) -> None:
        with suppress(ConfigError, LinkError):  # Moods are off, or the watcher reports the lost link.
            self.widgets.status_line.mood = (await self.client.mood.now(self.episode_id)).mood

    async def show_earlier(self) -> None:
        view = self.widgets.transcript
        if view.first_position:
            await view.prepend(
                await self.client.history.transcript(self.episode_id, PAGE_MESSAGES, view.first_position)
            )

    async def clear_screen(self) -> None:
        await self.reply_queue.stop_all()
        self.widgets.thoughts.clear()
        await self.widgets.transcript.clear()

    async def send(
        self, text: str, attachments: Sequence[Attachment], pasted: Sequence[str], *, replacing: bool
    ) -> None:
        """Sends a message, in place of the last one if `replacing` or if that one failed."""
        try:
            if replacing or self._draft_restored:
                await self.discard_last_exchange()
            elif self.widgets.transcript.has_too_many_entries and not self.reply_queue.busy:
                await self._redraw()
            message_id = await self.client.send(self.episode_id, text, "tui", attachments, pasted)
        except Exception:
            self.widgets.message_box.restore_draft(text)
            raise
        self._start_reply(message_id, text, attachments)

    async def retry(self) -> None:
        if self.reply_queue.queued:
            raise InputError("Your last message is still waiting for its first reply.")
        await self.reply_queue.stop_all()
        message = await self.client.history.last_user_message(self.episode_id)
        self.forget_offers = [offer for offer in self.forget_offers if offer.request_id != message.id]
        await self._redraw(before=message.position)
        self._start_reply(message.id, message.content, message.attachments, again=True)

    async def discard_last_exchange(self) -> None:
        view = await self.reply_queue.stop_last()
        await self.client.discard_last(self.episode_id)
        self._draft_restored = False
        await self.refresh_mood()
        if view and self.reply_queue.busy:
            await view.remove()
        else:
            await self._redraw()

    async def stop(self) -> None:
        await asyncio.sleep(0)  # Lets the reply to a message that was only just sent begin.
        self.reply_queue.stop_current()
        await self.client.pause_background()

    async def recover(self) -> None:
        """Makes the episode active again after a reconnection to the mind."""
        try:
            await self.client.set_active_episode(self.episode_id, self.options)
        except InputError:  # A private episode ends with the process that held it.
            await self.start(new=False, private=self.private)
            self.widgets.transcript.add_notice(
                Notice("The private conversation was lost with the connection.", "warning")
            )

    async def _redraw(self, before: int | None = None) -> None:
        page = await self.client.history.transcript(self.episode_id, PAGE_MESSAGES, before)
        async with self.widgets.transcript.batch():
            await self.widgets.transcript.clear()
            await self.widgets.transcript.prepend(page)
        self.widgets.thoughts.clear()

    async def _open_episode(self, episode_id: str, *, private: bool) -> None:
        widgets, was_private = self.widgets, self.private
        persona = await self.client.personas.of(episode_id)
        if self.episode_id:
            await self.clear_screen()
        if self.private:
            await self.client.close_private(self.episode_id)
        if self.private or not self.episode_id:
            await self._reset_history()
        self.episode_id = episode_id
        self.tools.apply()
        self._tools_in_use = False
        self._draft_restored = False
        self.private = widgets.status_line.private = private
        self.persona = persona.key
        widgets.status_line.persona = persona.name if persona.key != DEFAULT_PERSONA else ""
        widgets.message_box.set_class(private, "private")
        await widgets.transcript.prepend(await self.client.history.transcript(episode_id, PAGE_MESSAGES))
        if was_private and not private:
            widgets.transcript.add_notice(
                Notice("No longer private: what you say from here is kept.", "warning")
            )
        widgets.transcript.follow()
        await self.refresh_mood()
        await self.set_active_episode()

    async def _reset_history(self) -> None:
        self.widgets.message_box.reset_history(await self.client.history.prompts(_HISTORY_ENTRIES))

    def _start_reply(
        self, message_id: str, text: str, attachments: Sequence[Attachment], *, again: bool = False
    ) -> None:
        self._draft_restored = False
        self._tools_in_use = True
        self.widgets.transcript.add(view := ExchangeView(self.launch.toolbox, text, attachments))
        self.tasks.spawn(self._run_reply(message_id, text, view, again=again))

    async def _run_reply(self, message_id: str, text: str, view: ExchangeView, *, again: bool) -> None:
        try:
            await self.reply_queue.run(message_id, view, thinking=self.thinking, again=again)
        except Exception as error:
            if not (view.answered or again) and self.widgets.message_box.restore_draft(text):
                self._draft_restored = not self.reply_queue.busy and not isinstance(error, InputError)
            raise
        finally:
            if again and not (view.answered or self.reply_queue.busy) and view.is_attached:
                await self._redraw()  # The retry wrote nothing, so the earlier reply still stands.
            self._on_reply_ended()

    def _server_started(self, server: ToolServer) -> None:
        add_notice = self.widgets.transcript.add_notice
        if server.failure:
            if not self.reply_queue.running_tool:  # A call shows the failure as its result.
                add_notice(Notice(f"{server.failure} See /tools.", "warning"))
        elif not self._tools_in_use:
            self.tools.apply()
            self.tasks.enqueue(self.set_active_episode)
        elif not self.tools.is_applied(server):
            add_notice(Notice(f"The MCP server {server.name} has new tools. /tools or /new takes them up."))

    async def _add_forget_offer(self, message_id: str, words: str) -> None:
        """Looks for the words now as well as later, so that the model is told if nothing matches."""
        self.require_memory()
        offer = ForgetOffer(message_id, words)
        try:
            await self.forget_finder.for_offer(offer)
        except NothingToForgetError as error:
            self.widgets.transcript.add_notice(Notice(str(error)))
            raise
        self.forget_offers.append(offer)

    async def _ask_approval(self, request: ApprovalRequest) -> Decision:
        tool = self.reply_queue.running_tool
        assert tool is not None
        tool.pause()
        try:
            decision = await self.widgets.approval.ask(request)
        finally:
            tool.resume()
        if decision == "always":
            lines = filter(None, [f"Allowed until you quit: {request.scope}", request.advice])
            self.widgets.transcript.add_notice(Notice(". ".join(lines)))
        return decision
