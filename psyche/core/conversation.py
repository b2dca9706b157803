"""An episode with its store, model and persona: loading its working context, and saving it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import zip_longest

from psyche.config import Settings
from psyche.core import system_turn
from psyche.core.budget import Budget, how_many_fit
from psyche.core.context import WorkingContext
from psyche.elpis.backend import Backend, Prompt
from psyche.mnemosyne.store.store import Store
from psyche.personas import Persona
from psyche.types.calls import Options
from psyche.types.messages import Message, Summary

_SHORT_CHARACTERS = 500


@dataclass(frozen=True)
class Conversation:
    settings: Settings
    store: Store
    backend: Backend
    episode_id: str
    persona: Persona
    options: Options

    async def budget(self, max_reply: int | None = None) -> Budget:
        window = (await self.backend.load()).window
        return Budget(window, max_reply or self.settings.model.max_reply_tokens, self.settings.memory)

    async def prompt(self, context: WorkingContext, *, answering: bool = False) -> Prompt:
        window = (await self.backend.load()).window
        return Prompt(
            context.turns(answering=answering),
            self.options.thinking,
            tools=self.options.tools_for(window),
            conversation=self.episode_id,
        )

    async def opening(self) -> WorkingContext:
        """The context without its messages. It is chosen afresh until the first reply freezes it."""
        store = self.store
        episode = store.episodes.get(self.episode_id)
        summaries = store.summaries.in_context(episode.id)
        frozen = WorkingContext(
            instructions=system_turn.introduction(self.persona),
            profile=tuple(store.profile.of(episode.id)),
            recent=tuple(summary for summary in summaries if summary.episode_id != episode.id),
            recap=tuple(summary for summary in summaries if summary.episode_id == episode.id),
            start=episode.context_start,
            recapped_to=episode.recapped_to,
        )
        return frozen if episode.opened else await self._with_latest_profile(frozen)

    async def refreshed(self, context: WorkingContext, now: datetime) -> WorkingContext | None:
        """The context with the latest profile and recent days. None if they are not due for a refresh.

        A refresh has the model read the whole prompt again. So what Psyche has learned today waits until
        tomorrow, unless it replaces a fact there. What the user has edited does not wait.
        """
        latest, today = await self._with_latest_profile(context), now.astimezone().date()
        known = {fact.id for fact in context.profile}
        dropped = known - {fact.id for fact in latest.profile}
        if any(self.store.profile.must_leave(fact) for fact in context.profile if fact.id in dropped):
            return latest
        known |= {summary.id for summary in context.recent}
        new_facts = [fact for fact in latest.profile if fact.id not in known]
        new_days = [summary for summary in latest.recent if summary.id not in known]
        times = [fact.created_at for fact in new_facts] + [summary.created_at for summary in new_days]
        overdue = any(time.astimezone().date() < today for time in times)
        return latest if overdue or any(map(self.store.profile.is_users_choice, new_facts)) else None

    async def context(self, before: int | None = None, draft: Message | None = None) -> WorkingContext:
        """The context with the stored messages before a position, or with all of them and then a draft."""
        context = await self.opening()
        messages = self.store.messages.between(self.episode_id, context.start, before)
        return replace(context, messages=_worth_reading([*messages, draft] if draft else messages))

    async def compacted(self, context: WorkingContext) -> WorkingContext | None:
        """The context with waiting summaries in place of their messages. None if no summary is waiting."""
        waiting = self.store.summaries.after(self.episode_id, context.recapped_to)
        if not waiting:
            return None
        recap = await self._newest_within([*context.recap, *waiting], (await self.budget()).recap)
        stop = waiting[-1].stop
        return replace(context.starting_at(stop), recap=tuple(recap or waiting[-1:]), recapped_to=stop)

    def save(self, context: WorkingContext) -> None:
        """Freezes the context as it is, so that the next prompt begins as this one did."""
        summaries = (*context.recent, *context.recap)
        with self.store.transaction():
            self.store.episodes.save_context(self.episode_id, context.start, context.recapped_to, summaries)
            self.store.profile.freeze(self.episode_id, [fact.id for fact in context.profile])
            for call in (call for message in context.messages for call in message.calls):
                if call.shown is not None:
                    self.store.calls.show(call.id, call.shown)

    async def _with_latest_profile(self, context: WorkingContext) -> WorkingContext:
        budget, persona = await self.budget(), self.persona.limit
        latest = self.store.summaries.latest_elsewhere(self.episode_id, budget.recent_summaries, persona)
        return replace(
            context,
            profile=tuple(self.store.profile.choose(persona, budget.profile)),
            recent=tuple(await self._newest_within(latest, budget.recent)),
        )

    async def _newest_within(self, summaries: Sequence[Summary], room: int) -> list[Summary]:
        sizes = await self.backend.count([system_turn.summary_line(one) for one in reversed(summaries)])
        return list(summaries[len(summaries) - how_many_fit(sizes, room) :])


def _worth_reading(messages: Sequence[Message]) -> tuple[Message, ...]:
    """Leaves out empty replies, and long messages that the user stopped before a reply and moved on from.

    The next turn would otherwise wait while the model read what the user had just abandoned.
    """
    said = [message for message in messages if message.content or message.calls]
    return tuple(
        message
        for message, following in zip_longest(said, said[1:])
        if not (message.role == "user" and following and following.role == "user")
        or (len(message.content) <= _SHORT_CHARACTERS and not message.attachments)
    )
