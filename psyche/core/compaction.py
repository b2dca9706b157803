"""The work between turns: keeping the prompt read, and making room before it is needed.

Each step works out what is owed from the store, so it can be cancelled anywhere and begun again.
"""

import time
from contextlib import aclosing
from dataclasses import dataclass, replace

from psyche.core.conversation import Conversation
from psyche.core.fit import halfway
from psyche.core.summarise import summarise
from psyche.elpis.backend import Prompt
from psyche.event_bus import EventBus
from psyche.mnemosyne.store.operation_log import BY_SLEEP
from psyche.mnemosyne.store.summaries import Span
from psyche.types.events import Compacted
from psyche.types.knowledge import Cost
from psyche.types.messages import Clock, Summary
from psyche.types.status import Activity

_WORTH_SHOWING_TOKENS = 256


@dataclass(frozen=True)
class Compaction:
    conversation: Conversation
    bus: EventBus
    clock: Clock
    warming: bool = True
    """Whether to read prompts ahead. That is no use where the next prompt is not known."""

    async def warm(self) -> None:
        """Reads the prompt as the next turn will have it, which includes the last reply."""
        conversation = self.conversation
        prompt = await conversation.prompt(await conversation.context())
        size = await conversation.backend.measure(prompt)
        self.bus.update(context_used=size, context_episode=conversation.episode_id)
        if not await self._worth_reading(size):
            return
        async with aclosing(conversation.backend.warm(prompt)) as steps:
            async for step in steps:
                if step.total >= _WORTH_SHOWING_TOKENS:
                    self.bus.set_activity("reading", step.read / step.total)

    async def step(self) -> bool:
        """Writes one summary, or switches the prompt to those that wait. False when nothing is owed."""
        conversation, store = self.conversation, self.conversation.store
        if owed := store.summaries.next_owed():
            await self._summarise(owed)
            await self.warm()  # A new episode may open with that summary.
            return True
        context = await conversation.context()
        if compacted := await conversation.compacted(context):
            await self._prepare(await conversation.prompt(compacted), "summarising")
            conversation.save(compacted)
            self.bus.publish(Compacted(conversation.episode_id))
            await self.warm()
            return True
        size = await conversation.backend.measure(await conversation.prompt(context))
        if size > (await conversation.budget()).comfortable and (
            half := await halfway(context, conversation.backend)
        ):
            episode = store.episodes.get(conversation.episode_id)
            await self._summarise(Span(episode.id, episode.summarised_to, half))
            return True
        return False

    async def refresh_profile(self) -> None:
        """If the profile and recent days are due a refresh, reads the new prompt and then switches to it."""
        conversation = self.conversation
        if refreshed := await conversation.refreshed(await conversation.context(), self.clock()):
            await self._prepare(await conversation.prompt(refreshed), "reading")
            conversation.save(refreshed)
            await self.warm()

    async def _summarise(self, span: Span) -> None:
        """Summarises as much of the span as fits the window. The rest stays owed."""
        conversation, store = self.conversation, self.conversation.store
        said = store.messages.between(span.episode_id, span.start, span.stop)
        messages = [message for message in said if message.content or message.calls]
        if not messages:
            store.summaries.mark_summarised(span.episode_id, span.stop)
            return
        self.bus.set_activity("summarising")
        began = time.monotonic()
        text, count, tokens = await summarise(messages, await conversation.budget(), conversation.backend)
        reached = messages[count].position if count < len(messages) else span.stop
        summary = Summary(span.episode_id, reached, text, span.written_at or self.clock())
        store.summaries.add(summary, [message.id for message in messages[:count]])
        cost = Cost(tokens, time.monotonic() - began)
        store.operation_log.record("summarise", [summary.id], BY_SLEEP, self.clock(), cost)

    async def _prepare(self, prompt: Prompt, activity: Activity) -> None:
        """Reads a prompt in the spare cache, so a message sent meanwhile still finds the old one warm."""
        backend = self.conversation.backend
        if not await self._worth_reading(await backend.measure(prompt)):
            return
        async with aclosing(backend.warm(replace(prompt, lane="upcoming"))) as steps:
            async for step in steps:
                self.bus.set_activity(activity, step.read / max(step.total, 1))

    async def _worth_reading(self, size: int) -> bool:
        """An oversized prompt is not worth reading ahead, since the next turn will have to cut it."""
        return self.warming and size <= (await self.conversation.budget()).prompt
