"""The user's dealings with the mind: the open episode, and what is sent, retried and taken back in it."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import aclosing
from typing import TYPE_CHECKING, assert_never

from psyche import events, log
from psyche.agent.approval import Answer, Approver, Question
from psyche.agent.loop import Agent
from psyche.calls import Options
from psyche.clients.client import Client
from psyche.errors import InputError
from psyche.events import Notice
from psyche.messages import Attachment
from psyche.text import counted
from psyche.tui.exchange import ExchangeView
from psyche.tui.transcript import PAGE_MESSAGES
from psyche.tui.turns import Turns

if TYPE_CHECKING:
    from psyche.tui.chat import ChatScreen


class Session:
    def __init__(self, client: Client, screen: "ChatScreen") -> None:
        launch = screen.launch
        self.client = client
        self.episode_id = ""
        self.thinking = launch.settings.model.thinking
        self._screen = screen
        self._agent = Agent(client, launch.settings.tools, launch.workspace, Approver(self._ask))
        self.turns = Turns(self._agent, screen.thoughts, screen.transcript.notice)
        self._tasks: set[asyncio.Task[None]] = set()
        self._in_order = asyncio.Lock()
        self._failed_text: str | None = None

    @property
    def options(self) -> Options:
        return self._agent.options(thinking=self.thinking)

    def spawn(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)

    def do(self, work: Callable[[], Awaitable[None]]) -> None:
        """After everything that was asked for before it, without holding up the keyboard."""

        async def in_order() -> None:
            async with self._in_order:
                await work()

        self.spawn(in_order())

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def attend(self) -> None:
        if not self.turns.busy:
            await self.client.attend(self.episode_id, self.options)

    async def open(self, episode_id: str) -> None:
        self.episode_id, self._failed_text = episode_id, None
        await self._screen.transcript.show(await self.client.transcript(episode_id, PAGE_MESSAGES))
        self._screen.transcript.follow()
        await self.attend()

    async def show_earlier(self) -> None:
        view = self._screen.transcript
        if view.earlier:
            await view.show(await self.client.transcript(self.episode_id, PAGE_MESSAGES, view.earlier))

    async def empty_screen(self) -> None:
        await self.turns.stop_all()
        self._screen.thoughts.empty()
        await self._screen.transcript.empty()

    async def send(self, text: str, attachments: Sequence[Attachment], *, replacing: bool) -> None:
        """Sending again what has just failed replaces it too, so the episode does not hold it twice."""
        try:
            if replacing or text == self._failed_text:
                await self.take_back()
            elif self._screen.transcript.overgrown and not self.turns.busy:
                await self._redraw()
            message_id = await self.client.send(self.episode_id, text, "tui", attachments)
        except Exception:
            self._screen.prompt.give_back(text)
            raise
        self._answer(message_id, text, attachments)

    async def retry(self) -> None:
        await self.turns.stop_all()
        question = await self.client.discard_last(self.episode_id, keep_question=True)
        await self._redraw(before=question.position)
        self._answer(question.id, question.content, question.attachments)

    async def take_back(self) -> None:
        await self.turns.stop_all()
        await self.client.discard_last(self.episode_id, keep_question=False)
        self._failed_text = None
        await self._redraw()

    async def stop(self) -> None:
        await asyncio.sleep(0)  # Lets a message that was only just sent begin its turn.
        self.turns.stop_current()
        await self.client.rest()

    async def watch(self) -> None:
        async with aclosing(self.client.watch()) as ambient:
            async for event in ambient:
                self._show(event)

    async def _redraw(self, before: int | None = None) -> None:
        transcript = await self.client.transcript(self.episode_id, PAGE_MESSAGES, before)
        async with self._screen.transcript.batch():
            await self._screen.transcript.empty()
            await self._screen.transcript.show(transcript)
        self._screen.thoughts.empty()

    def _answer(self, message_id: str, text: str, attachments: Sequence[Attachment]) -> None:
        self._failed_text = None
        self._screen.transcript.add(view := ExchangeView(text, attachments))
        self.spawn(self._play(message_id, text, view))

    async def _play(self, message_id: str, text: str, view: ExchangeView) -> None:
        stopped = False
        try:
            await self.turns.answer(message_id, view, thinking=self.thinking)
        except asyncio.CancelledError:
            stopped = True
            raise
        except Exception as error:
            if not view.answered and self._screen.prompt.give_back(text):
                still_last = not self.turns.busy and not isinstance(error, InputError)
                self._failed_text = text if still_last else None
            raise
        finally:
            await self.attend()
            if stopped:
                await self.client.rest()

    async def _ask(self, question: Question) -> Answer:
        tool = self.turns.tool
        assert tool is not None
        tool.pause()
        try:
            return await self._screen.approval.ask(question)
        finally:
            tool.resume()

    def _show(self, event: events.AmbientEvent) -> None:
        screen = self._screen
        match event:
            case events.StatusChanged(status):
                screen.status_line.status = status
            case events.DreamStarted(sources):
                screen.thoughts.begin(
                    f"☾ dreaming on {counted(len(sources), 'memory', 'memories')}", dream=True
                )
            case events.DreamDelta(text):
                if screen.thoughts.has_class("dream"):  # Else a turn has already taken the panel.
                    screen.thoughts.append(text)
            case events.DreamEnded(dream):
                if screen.thoughts.has_class("dream"):
                    screen.thoughts.border_title = (
                        "☾ woken from a dream" if dream.interrupted else "☾ a dream"
                    )
            case events.Compacted():
                screen.transcript.divider("older turns are now a summary, and can still be recalled")
            case Notice():
                screen.transcript.notice(event)
            case _:
                assert_never(event)

    def _reap(self, task: asyncio.Task[None]) -> None:
        """The one boundary for failures: each becomes a notice, and the app goes on."""
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and self._screen.transcript.is_attached:
            self._screen.transcript.notice(Notice(log.explain(error), "error"))
