"""One client's view of the mind. `psyche.clients.client.Client` describes each operation."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from datetime import date, timedelta
from functools import partial

from psyche.core.transcripts import user_messages
from psyche.dreams.presence import Hold
from psyche.mind import context_report
from psyche.mind.mind import Mind
from psyche.mind.reply_buffer import buffered
from psyche.text import well_formed
from psyche.types.calls import Options, ToolResult
from psyche.types.completions import Completion
from psyche.types.errors import InputError
from psyche.types.events import AmbientEvent, CompletionEvent, EpisodeUsed, ReplyEvent, ToolRequested
from psyche.types.messages import Attachment, Dream, Greeting, MemoryFindings, MemoryRequest, Review
from psyche.types.status import ContextReport, Status

RESUME_WITHIN = timedelta(hours=24)


class MindClient:
    """Holds what belongs to one connection: its presence, and its private episodes."""

    def __init__(self, mind: Mind) -> None:
        self.memory = mind.memory
        self.mood = mind.mood
        self.beliefs = mind.beliefs
        self.people = mind.people
        self.agenda = mind.agenda
        self.documents = mind.documents
        self.models = mind.models
        self.history = mind.history
        self.personas = mind.personas
        self._mind = mind
        self._stores = mind.stores
        self._background = mind.background
        self._presence = mind.background.join()
        self._private_episodes: set[str] = set()
        self._catch_up()

    async def aclose(self) -> None:
        """The client has gone, perhaps in the middle of a turn."""
        self._background.leave(self._presence)
        for episode_id in list(self._private_episodes):
            await self.close_private(episode_id)

    # Episodes

    async def open_episode(self, *, new: bool = False, persona: str | None = None) -> str:
        """Never resumes an episode that another client is in, whose screen would not show what is added."""
        self._catch_up()
        store, now, key = self._stores.lasting, self._mind.clock(), self.personas.read(persona).key
        taken = self._background.open_episodes(besides=self._presence)
        episode_id = store.episodes.latest(now - RESUME_WITHIN, key, taken)
        if episode_id is None or (new and store.messages.end(episode_id)):
            episode_id = store.episodes.start(now, key)
        self._presence.episode_id = episode_id
        return episode_id

    async def resume_episode(self, episode_id: str) -> None:
        if episode_id in self._background.open_episodes(besides=self._presence):
            raise InputError("That episode is open in another window. Go on there, or leave it there first.")
        self._presence.episode_id = episode_id

    async def open_private(self, persona: str | None = None) -> str:
        episode_id = self._stores.open_private(self._mind.clock(), self.personas.read(persona).key)
        self._private_episodes.add(episode_id)
        return episode_id

    async def close_private(self, episode_id: str) -> None:
        self._background.drop_episode(episode_id)
        async with self._mind.model_access.foreground():
            self._stores.close_private(episode_id)
        self._private_episodes.discard(episode_id)

    async def clear_context(self, episode_id: str) -> None:
        async with self._mind.model_access.foreground():
            store = self._stores.of_episode(episode_id)
            store.episodes.clear_context(episode_id, store.messages.end(episode_id))
        self._background.redo_chores(self._presence)

    async def context(self, episode_id: str, options: Options) -> ContextReport:
        async with self._mind.model_access.foreground():
            return await context_report.describe(self._mind.replies.conversation(episode_id, options))

    # Turns

    async def greet(self, episode_id: str) -> Greeting | None:
        if self._stores.is_private(episode_id):
            return None
        return self._mind.greeter.greet(episode_id, self.personas.for_episode(episode_id))

    async def send(
        self,
        episode_id: str,
        text: str,
        origin: str,
        attachments: Sequence[Attachment] = (),
        pasted: Sequence[str] = (),
    ) -> str:
        self._catch_up()
        message = user_messages.store_from_chat(
            self._stores.of_episode(episode_id),
            episode_id,
            text,
            origin=origin,
            now=self._mind.clock(),
            attachments=attachments,
            pasted=pasted,
        )
        self.agenda.read(message)
        await self._mind.greeter.link_reply(message)
        return message.id

    def respond(
        self, message_id: str, options: Options, *, again: bool = False
    ) -> AsyncGenerator[ReplyEvent]:
        return buffered(self._respond(message_id, options, again=again))

    def complete(self, request: Completion) -> AsyncGenerator[CompletionEvent]:
        return buffered(self._complete(request))

    async def discard_last(self, episode_id: str) -> None:
        await self._mind.replies.discard_last(episode_id)
        self._background.redo_chores(self._presence)

    async def report(self, call_id: str, result: ToolResult) -> None:
        self._mind.tool_calls.report(call_id, result)

    async def recall_for_call(self, request: MemoryRequest, call_id: str) -> MemoryFindings:
        return await self._mind.tool_calls.recall(request, call_id)

    async def remember_for_call(self, text: str, call_id: str) -> None:
        await self._mind.tool_calls.remember(text, call_id)

    # Presence

    async def set_active_episode(self, episode_id: str, options: Options) -> None:
        self._mind.mood_tracker.set_temperament(self.personas.for_episode(episode_id))
        if self._mind.settings.memory.prune and not self._stores.is_private(episode_id):
            await self.memory.prune()
        self.memory.start_index()
        self._show_episode(episode_id, options)

    async def draft(self, episode_id: str, text: str, options: Options) -> None:
        mind = self._mind
        if not mind.settings.model.url and mind.bus.status.context_size and text.strip():
            asked = mind.greeter.awaited(episode_id)
            work = partial(mind.replies.read_ahead, episode_id, options, well_formed(text), asked)
            self._background.read_ahead(self._presence, work)

    async def start_background(self) -> None:
        self.memory.start_index()
        self._background.allow_sleep(self._presence)

    async def user_active(self) -> None:
        self.documents.look_soon()
        self._background.user_active(self._presence)

    async def pause_background(self) -> None:
        self._background.pause(self._presence)

    def watch(self) -> AsyncGenerator[AmbientEvent]:
        return self._mind.bus.watch()

    async def status(self) -> Status:
        return self._mind.bus.status

    # Dreams

    async def dream(self) -> Dream | None:
        return await self._mind.dream()

    async def dreams(self, count: int) -> list[Dream]:
        return self._stores.lasting.dream_journal.latest(count)

    async def review(self, since: date | None = None, before: date | None = None) -> Review:
        return await self._mind.review(since, before)

    def _catch_up(self) -> None:
        self._stores.lasting.catch_up(self._mind.clock())

    def _show_episode(self, episode_id: str, options: Options) -> None:
        self._background.show_episode(
            self._presence,
            self._mind.compaction(episode_id, options),
            allows_sleep=not self._stores.is_private(
                episode_id
            ),  # A dream would record that the user was here.
        )

    async def _respond(self, message_id: str, options: Options, *, again: bool) -> AsyncGenerator[ReplyEvent]:
        """However the turn ends, background work then resumes without the client having to ask."""
        store = self._stores.of_message(message_id)
        message = store.messages.get(message_id)
        if self._presence.shown:
            self._show_episode(message.episode_id, options)
        hold: Hold | None = None
        try:
            if not any(reply.content or reply.calls for reply in store.messages.exchange(message)[1:]):
                for notice in self.agenda.notices_for(message):
                    yield notice
            await self.memory.wait_for_opening()
            events = self._mind.replies.respond(
                message, options, again=again, on_screen=self._presence.shown is not None
            )
            async with aclosing(events):
                async for event in events:
                    if isinstance(event, ToolRequested):
                        hold = "until quiet"  # The turn goes on once the tools have answered.
                    yield event
        except asyncio.CancelledError:
            hold = "until a key"  # Otherwise the model would go on reading the prompt that was just stopped.
            raise
        finally:
            self._background.turn_ended(
                self._presence, hold, private=self._stores.is_private(message.episode_id)
            )

    async def _complete(self, request: Completion) -> AsyncGenerator[CompletionEvent]:
        try:
            if not request.plain:
                await self.memory.wait_for_opening()
            async with aclosing(self._mind.replies.complete(request)) as events:
                async for event in events:
                    if isinstance(event, EpisodeUsed):
                        self._background.add_chores(
                            self._presence, self._mind.compaction(event.episode_id, None)
                        )
                        self._background.turn_ended(self._presence, None, private=False)
                        self._background.allow_sleep(self._presence)
                    yield event
        finally:
            self._background.user_active(self._presence)
