"""An episode's working context: loading it, and keeping it inside the window."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from psyche.core.budget import SHORTEST_REPLY, Budget, how_many_fit
from psyche.core.context import WorkingContext, summary_line
from psyche.core.note import attached
from psyche.core.tool_results import shown
from psyche.elpis.backend import Backend, Prompt
from psyche.mnemosyne.store.store import Store
from psyche.personas import Persona
from psyche.types.calls import SMALLEST_WINDOW_FOR_TOOLS, Options
from psyche.types.errors import InputError, ModelError
from psyche.types.messages import Summary

_OPENING_SUMMARIES = 5


@dataclass(frozen=True)
class Conversation:
    store: Store
    backend: Backend
    episode_id: str
    max_reply_tokens: int
    options: Options
    persona: Persona

    async def budget(self) -> Budget:
        return Budget((await self.backend.load()).window, self.max_reply_tokens)

    async def prompt(self, context: WorkingContext, *, answering: bool = False) -> Prompt:
        roomy = (await self.budget()).window >= SMALLEST_WINDOW_FOR_TOOLS
        turns = context.turns(answering=answering)
        return Prompt(
            turns,
            self.options.thinking,
            tools=self.options.tools if roomy else (),
            conversation=self.episode_id,
        )

    async def context(self, before: int | None = None) -> WorkingContext:
        episode = self.store.episodes.get(self.episode_id)
        if episode.opened:
            summaries, facts = self.store.summaries.in_context(episode.id), self.store.profile.of(episode.id)
        else:
            room, limit = (await self.budget()).opening, self.persona.limit
            latest = self.store.summaries.latest_elsewhere(episode.id, _OPENING_SUMMARIES, limit)
            summaries, facts = await self._newest_within(latest, room), self.store.profile.choose(limit)
            del facts[how_many_fit(await self.backend.count([fact.text for fact in facts]), room // 2) :]
        return WorkingContext(
            persona=self.persona,
            facts=tuple(facts),
            opening=tuple(summary for summary in summaries if summary.episode_id != episode.id),
            recap=tuple(summary for summary in summaries if summary.episode_id == episode.id),
            messages=tuple(self.store.messages.between(episode.id, episode.context_start, before)),
            start=episode.context_start,
            recapped_to=episode.recapped_to,
        )

    async def compacted(self, context: WorkingContext) -> WorkingContext | None:
        """With the summaries that are waiting to enter it in place of their messages, if any are."""
        waiting = self.store.summaries.after(self.episode_id, context.recapped_to)
        if not waiting:
            return None
        recap = await self._newest_within([*context.recap, *waiting], (await self.budget()).recap)
        stop = waiting[-1].stop
        return replace(context.starting_at(stop), recap=tuple(recap or waiting[-1:]), recapped_to=stop)

    async def halfway(self, context: WorkingContext) -> int | None:
        texts = [
            m.content + "".join([*map(attached, m.attachments), *map(shown, m.calls)])
            for m in context.messages
        ]
        return context.halfway(await self.backend.count(texts))

    async def fit(self, context: WorkingContext) -> WorkingContext:
        """Makes room for a reply without writing a summary. What is dropped gets one in a later pause."""
        budget = await self.budget()
        while (
            size := await self.backend.measure(await self.prompt(context, answering=True))
        ) > budget.prompt:
            if half := await self.halfway(context):
                context = await self.compacted(context) or context.starting_at(half)
            elif lighter := _without_oldest_result(context):
                context = lighter
            else:
                break
        room = budget.window - min(SHORTEST_REPLY, budget.max_reply)
        if size <= room:
            return context
        if context.messages[-1].role == "assistant":
            raise ModelError(
                "These tool calls have filled the window. Ask for less, or raise `model.context_tokens`."
            )
        raise InputError(
            f"That message is too long: it makes a prompt of {size:,} tokens, and the model's window has "
            f"room for {room:,}. Send it in parts, or raise `model.context_tokens`."
        )

    def save(self, context: WorkingContext) -> None:
        summary_ids = [summary.id for summary in (*context.opening, *context.recap)]
        with self.store.transaction():
            self.store.episodes.save_context(self.episode_id, context.start, context.recapped_to, summary_ids)
            self.store.profile.freeze(self.episode_id, (fact.id for fact in context.facts))
            for call in (call for message in context.messages for call in message.calls):
                if call.shown is not None:
                    self.store.calls.show(call.id, call.shown)

    async def _newest_within(self, summaries: Sequence[Summary], room: int) -> list[Summary]:
        sizes = await self.backend.count([summary_line(summary) for summary in reversed(summaries)])
        return list(summaries[len(summaries) - how_many_fit(sizes, room) :])


def _without_oldest_result(context: WorkingContext) -> WorkingContext | None:
    for message in context.messages:
        for call in message.calls:
            if len(shown(emptied := replace(call, shown=0))) < len(shown(call)):
                calls = tuple(emptied if other is call else other for other in message.calls)
                return context.with_message(replace(message, calls=calls))
    return None
