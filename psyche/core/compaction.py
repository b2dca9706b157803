"""The work between turns: keeping the prompt read, and making room before it is needed.

Each step works out what is owed from the store, so it can be cancelled anywhere and begun again.
"""

import time
from contextlib import aclosing
from dataclasses import dataclass, replace

from psyche.core.conversation import Conversation
from psyche.core.summarise import summarise
from psyche.elpis.backend import Prompt
from psyche.event_bus import EventBus
from psyche.mnemosyne.store.episodes import Episode
from psyche.mnemosyne.store.operation_log import BY_SLEEP
from psyche.types.events import Compacted
from psyche.types.knowledge import Cost
from psyche.types.messages import Clock, Summary

_WORTH_SHOWING_TOKENS = 256


@dataclass(frozen=True)
class Compaction:
    conversation: Conversation
    bus: EventBus
    clock: Clock
    warming: bool = True
    """Off when the process is about to exit, and would take a warm cache with it."""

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
        """Does the next thing owed. False when nothing is."""
        conversation, episodes = self.conversation, self.conversation.store.episodes
        if behind := episodes.behind_on_summaries():
            await self._summarise(behind[0], behind[0].context_start)
            await self.warm()  # A new episode may open with that summary.
            return True
        context = await conversation.context()
        if compacted := await conversation.compacted(context):
            await self._prepare(await conversation.prompt(compacted))
            conversation.save(compacted)
            self.bus.publish(Compacted(conversation.episode_id))
            await self.warm()
            return True
        size = await conversation.backend.measure(await conversation.prompt(context))
        if size > (await conversation.budget()).comfortable and (half := await conversation.halfway(context)):
            await self._summarise(episodes.get(conversation.episode_id), half)
            return True
        return False

    async def _summarise(self, episode: Episode, stop: int) -> None:
        conversation, store = self.conversation, self.conversation.store
        messages = [m for m in store.messages.between(episode.id, episode.summarised_to, stop) if m.content]
        if not messages:
            store.episodes.skip_summary(episode.id, stop)
            return
        self.bus.set_activity("summarising")
        began = time.monotonic()
        text, count, tokens = await summarise(messages, await conversation.budget(), conversation.backend)
        reached = messages[count].position if count < len(messages) else stop
        sources = [message.id for message in messages[:count]]
        store.summaries.add(summary := Summary(episode.id, reached, text, self.clock()), sources)
        cost = Cost(tokens, time.monotonic() - began)
        store.operation_log.record("summarise", [summary.id], BY_SLEEP, summary.created_at, cost)

    async def _prepare(self, prompt: Prompt) -> None:
        """In the spare cache, so a message sent meanwhile still finds the old prompt warm."""
        backend = self.conversation.backend
        if not await self._worth_reading(await backend.measure(prompt)):
            return
        async with aclosing(backend.warm(replace(prompt, lane="next"))) as steps:
            async for step in steps:
                self.bus.set_activity("summarising", step.read / max(step.total, 1))

    async def _worth_reading(self, size: int) -> bool:
        """The next turn cannot use an oversized prompt as it is."""
        return self.warming and size <= (await self.conversation.budget()).prompt
