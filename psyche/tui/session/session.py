"""The user's dealings with the mind: the open episode, and what is sent, retried and taken back in it."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from psyche.agent.approval import ApprovalRequest, Approver, Decision
from psyche.agent.loop import Agent
from psyche.clients.client import Client
from psyche.tui.launch import Launch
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

_HISTORY = 500
_DRAFT_CHARACTERS = 20_000


class Session:
    def __init__(self, client: Client, launch: Launch, widgets: ChatWidgets, tasks: TaskQueue) -> None:
        self.client = client
        self.launch = launch
        self.widgets = widgets
        self.tasks = tasks
        self.episode_id = ""
        self.private = False
        self.persona = ""
        self._stirred_at = now()
        self.thinking = launch.settings.model.thinking
        self._agent = Agent(
            client, launch.toolbox, launch.settings.tools, launch.workspace, Approver(self._ask)
        )
        self.replies = ReplyQueue(self._agent, widgets.thoughts, widgets.transcript.notice)
        self._erasures = 0
        """This screen's own, whose events are still to come."""
        self._given_back = False
        """The last message failed, and is in the prompt again."""

    @property
    def options(self) -> Options:
        return self._agent.options(thinking=self.thinking)

    async def set_active_episode(self) -> None:
        if not self.replies.busy:
            with suppress(LinkError):  # It is done again when the mind is back.
                await self.client.set_active_episode(self.episode_id, self.options)

    async def start(self, *, new: bool, private: bool, persona: str | None = None) -> None:
        persona = persona or self.persona or None
        opening = (
            self.client.open_private(persona)
            if private
            else self.client.open_episode(new=new, persona=persona)
        )
        await self._open(await opening, private=private)
        if private:
            self.widgets.transcript.divider("private: memories are recalled, and nothing said here is kept")
        elif new:
            self.widgets.transcript.divider("a new episode")

    def user_active(self) -> None:
        """The user pressed a key. If they had left Psyche to sleep, it may have something to say."""
        if self.widgets.status_line.lost:
            return
        self.tasks.spawn(self.client.user_active())
        away, self._stirred_at = now() - self._stirred_at, now()
        if away.total_seconds() >= self.launch.settings.dreams.idle_seconds:
            self.tasks.do(self.greet)

    def draft(self, text: str) -> None:
        """An unsent word never leaves this machine."""
        message = text.strip() and not text.startswith("/") and len(text) <= _DRAFT_CHARACTERS
        if (
            message
            and self.episode_id
            and not (self.replies.busy or self.launch.server or self.widgets.status_line.lost)
        ):
            self.tasks.spawn(self.client.draft(self.episode_id, text, self.options))

    async def greet(self) -> None:
        if not self.replies.busy and (greeting := await self.client.greet(self.episode_id)):
            self.widgets.transcript.add(GreetingView(greeting))

    def resume(self, episode_id: str | None) -> None:
        """Takes what a dialog was dismissed with."""
        if episode_id:
            self.tasks.do(lambda: self._open(episode_id, private=False))

    async def erase(self, change: Callable[[], Awaitable[None]]) -> None:
        """Makes a change to memory after which some text must be nowhere, the screen included."""
        await self.replies.stop_all()
        self._erasures += 1
        try:
            await change()
        except InputError:  # It was refused, so there will be no event.
            self._erasures -= 1
            raise
        finally:
            await self._show_what_is_left()

    async def on_erased(self) -> None:
        if self._erasures:
            self._erasures -= 1
        elif not self.replies.busy:
            await self._show_what_is_left()

    async def _show_what_is_left(self) -> None:
        self._given_back = False
        await self._reset_history()
        await self._redraw()
        await self.show_mood()
        await self.set_active_episode()

    async def show_mood(self) -> None:
        with suppress(ConfigError, LinkError):  # Moods are off, or the loss is being shown already.
            self.widgets.status_line.mood = (await self.client.mood.now(self.episode_id)).mood

    async def show_earlier(self) -> None:
        view = self.widgets.transcript
        if view.earlier:
            await view.show(
                await self.client.history.transcript(self.episode_id, PAGE_MESSAGES, view.earlier)
            )

    async def empty_screen(self) -> None:
        await self.replies.stop_all()
        self.widgets.thoughts.empty()
        await self.widgets.transcript.empty()

    async def send(
        self, text: str, attachments: Sequence[Attachment], pasted: Sequence[str], *, replacing: bool
    ) -> None:
        """A message that failed and was given back is replaced too, by whatever is sent next."""
        try:
            if replacing or self._given_back:
                await self.take_back()
            elif self.widgets.transcript.overgrown and not self.replies.busy:
                await self._redraw()
            message_id = await self.client.send(self.episode_id, text, "tui", attachments, pasted)
        except Exception:
            self.widgets.message_box.give_back(text)
            raise
        self._answer(message_id, text, attachments)

    async def retry(self) -> None:
        if self.replies.queued:
            raise InputError("Your last message is still waiting for its first reply.")
        await self.replies.stop_all()
        request = await self.client.history.last_user_message(self.episode_id)
        await self._redraw(before=request.position)
        self._answer(request.id, request.content, request.attachments, again=True)

    async def take_back(self) -> None:
        view = await self.replies.stop_last()
        await self.client.discard_last(self.episode_id)
        self._given_back = False
        await self.show_mood()
        await (view.remove() if view and self.replies.busy else self._redraw())

    async def stop(self) -> None:
        await asyncio.sleep(0)  # Lets a message that was only just sent begin its turn.
        self.replies.stop_current()
        await self.client.pause_background()

    async def recover(self) -> None:
        """The mind was lost, and is back."""
        try:
            await self.client.set_active_episode(self.episode_id, self.options)
        except InputError:  # A private episode ends with the process that held it.
            await self.start(new=False, private=self.private)
            self.widgets.transcript.notice(
                Notice("The private conversation was lost with the connection.", "warning")
            )

    async def _redraw(self, before: int | None = None) -> None:
        transcript = await self.client.history.transcript(self.episode_id, PAGE_MESSAGES, before)
        async with self.widgets.transcript.batch():
            await self.widgets.transcript.empty()
            await self.widgets.transcript.show(transcript)
        self.widgets.thoughts.empty()

    async def _open(self, episode_id: str, *, private: bool) -> None:
        widgets, was_private = self.widgets, self.private
        persona = await self.client.personas.of(episode_id)
        if self.episode_id:
            await self.empty_screen()
        if self.private:
            await self.client.close_private(self.episode_id)
        if self.private or not self.episode_id:
            await self._reset_history()
        self.episode_id, self._given_back = episode_id, False
        self.private = widgets.status_line.private = private
        self.persona = persona.key
        widgets.status_line.persona = persona.name if persona.key != DEFAULT_PERSONA else ""
        widgets.message_box.set_class(private, "private")
        await widgets.transcript.show(await self.client.history.transcript(episode_id, PAGE_MESSAGES))
        if was_private and not private:
            widgets.transcript.notice(Notice("No longer private: what you say from here is kept.", "warning"))
        widgets.transcript.follow()
        await self.show_mood()
        await self.set_active_episode()

    async def _reset_history(self) -> None:
        self.widgets.message_box.know_only(await self.client.history.prompts(_HISTORY))

    def _answer(
        self, message_id: str, text: str, attachments: Sequence[Attachment], *, again: bool = False
    ) -> None:
        self._given_back = False
        self.widgets.transcript.add(view := ExchangeView(self.launch.toolbox, text, attachments))
        self.tasks.spawn(self._play(message_id, text, view, again=again))

    async def _play(self, message_id: str, text: str, view: ExchangeView, *, again: bool) -> None:
        stopped = False
        try:
            await self.replies.run(message_id, view, thinking=self.thinking, again=again)
        except asyncio.CancelledError:
            stopped = True
            raise
        except Exception as error:
            if not (view.answered or again) and self.widgets.message_box.give_back(text):
                self._given_back = not self.replies.busy and not isinstance(error, InputError)
            raise
        finally:
            if again and not (view.answered or self.replies.busy) and view.is_attached:
                await self._redraw()  # The earlier reply still stands.
            await self.set_active_episode()
            if stopped:
                await self.client.pause_background()

    async def _ask(self, request: ApprovalRequest) -> Decision:
        tool = self.replies.tool
        assert tool is not None
        tool.pause()
        try:
            answer = await self.widgets.approval.ask(request)
        finally:
            tool.resume()
        if answer == "always":
            self.widgets.transcript.notice(Notice(f"Allowed until you quit: {request.scope}"))
        return answer
