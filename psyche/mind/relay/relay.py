"""One completion: recalling for it, and remembering its one new turn."""

import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass, replace
from datetime import timedelta
from importlib.resources import files

from psyche.config import Settings
from psyche.core import note, system_turn
from psyche.core.budget import Budget
from psyche.core.context import WorkingContext
from psyche.core.conversation import Conversation
from psyche.core.mood_tracker import MoodTracker
from psyche.core.reply_status import ReplyStatus
from psyche.elpis.backend import Backend, Sampling, SamplingBias
from psyche.event_bus import EventBus
from psyche.mind.personas import PersonaResolver
from psyche.mind.relay import history
from psyche.mind.relay.history import Exchange
from psyche.mind.relay.script import Script
from psyche.mind.turns import log_recall
from psyche.mnemosyne.importance import asks_to_remember
from psyche.mnemosyne.search.recall import Recall
from psyche.mnemosyne.store.store import Store
from psyche.types.completions import Completion, Turn
from psyche.types.events import CompletionEvent, EpisodeUsed, Recalled, ReplyEnded, TextDelta, ToolRequested
from psyche.types.messages import Clock, Message

_GUEST = files(__package__).joinpath("guest.txt").read_text(encoding="utf-8").strip()
_RESENT_WITHIN = timedelta(hours=1)
"""After that, the same transcript is a new conversation that happens to begin alike."""


@dataclass(frozen=True)
class Relay:
    settings: Settings
    store: Store
    backend: Backend
    recall: Recall
    mood_tracker: MoodTracker
    personas: PersonaResolver
    bus: EventBus
    clock: Clock
    conversation: Callable[[str], Conversation]

    async def answer(self, request: Completion) -> AsyncGenerator[CompletionEvent]:
        """The first event comes only once the prompt is known to fit."""
        instructions, exchanges = history.split(request.turns)
        budget = Budget(
            (await self.backend.load()).window, request.max_tokens or self.settings.model.max_reply_tokens
        )
        if request.plain:
            script = Script(
                instructions, [(one, None) for one in exchanges], request.options, exchanges[0].place
            )
            script = await (await script.shortened(self.backend, budget)).fitted(self.backend, budget)
            yield Recalled(())
            reply = self._generate(script, request, SamplingBias())
        else:
            reply = self._remembering(request, instructions, exchanges, budget)
        async with aclosing(reply) as events:
            async for event in events:
                yield event

    async def _remembering(
        self, request: Completion, instructions: str, exchanges: list[Exchange], budget: Budget
    ) -> AsyncGenerator[CompletionEvent]:
        store, newest = self.store, exchanges[-1]
        known = [store.messages.known_by(exchange.hashes) for exchange in exchanges]
        question = self._question(request, history.own_words(newest.question, instructions), newest, known)
        try:
            conversation = self.conversation(question.episode_id)
            context = await conversation.context()
            lead = (
                f"{instructions}\n\n{_GUEST}" if instructions else system_turn.introduction(context.persona)
            )
            pairs = _uncompacted(
                [*zip(exchanges[:-1], known, strict=False)], question.episode_id, context.start
            )
            script = Script(
                context.system(lead), [*pairs, (newest, question)], request.options, question.episode_id
            )
            script = await script.shortened(self.backend, budget)
            if not (newest.rest and store.messages.holds(question.id)):  # Else its tools are answering.
                question = await self._with_note(question, script, context, budget)
                script = replace(script, exchanges=[*script.exchanges[:-1], (newest, question)])
            script = await script.fitted(self.backend, budget)
            yield Recalled(question.recalled)

            reply = Turn("assistant", "")
            async with aclosing(self._generate(script, request, self.mood_tracker.bias())) as events:
                async for event in events:
                    if isinstance(event, TextDelta):
                        reply = replace(reply, content=reply.content + event.text)
                    elif isinstance(event, ToolRequested) and not event.call.fault:
                        reply = replace(reply, calls=(*reply.calls, event.call))
                    elif isinstance(event, ReplyEnded) and question.content:
                        with store.transaction():
                            conversation.save(context)
                            self._keep(question, newest, reply, event)
                        yield EpisodeUsed(question.episode_id)
                    yield event
        finally:
            if not store.messages.holds(question.id):
                store.appraisals.remove(question.id)
                store.moods.remove_caused_by(question.id)
                store.episodes.remove_if_empty(question.episode_id)

    def _question(
        self, request: Completion, text: str, newest: Exchange, known: list[Message | None]
    ) -> Message:
        """The stored one, if this turn has been seen. Otherwise a new one, which is not stored yet."""
        now, (*earlier, same) = self.clock(), known
        before = next(filter(None, reversed(earlier)), None)
        # A first message whose episode has moved on is another conversation that begins alike.
        if same and (
            newest.rest or (now - same.created_at < _RESENT_WITHIN and (before or self._is_last(same)))
        ):
            return same
        episode_id = before.episode_id if before and self._is_last(before) else None
        episode_id = episode_id or self.store.episodes.start(now, self.personas.read(None).key, relayed=True)
        return Message(episode_id, self.store.messages.end(episode_id), "user", text, now, request.origin)

    def _is_last(self, question: Message) -> bool:
        """If not, a transcript that goes on from it is a branch, and gets an episode of its own."""
        last = self.store.messages.last_user_message(question.episode_id)
        return last is not None and last.id == question.id

    async def _with_note(
        self, question: Message, script: Script, context: WorkingContext, budget: Budget
    ) -> Message:
        store, began = self.store, time.monotonic()
        self.mood_tracker.set_temperament(context.persona)
        mood_line = await self.mood_tracker.appraise_message(store, question)
        visible = [message for _, message in script.exchanges if message]
        seen = {question.id, *(said.id for message in visible for said in store.messages.exchange(message))}
        seen |= {excerpt.memory.id for message in visible[:-1] for excerpt in message.recalled}
        previous = script.exchanges[-2][0].question if len(script.exchanges) > 1 else ""
        hits = await self.recall.search(question.content, note.HITS, seen, previous, context.persona.recalls)
        recalled = await note.choose(hits, budget.note, self.backend)
        self.mood_tracker.recalled(store, question.id, mood_line, recalled)
        await log_recall(self.conversation(question.episode_id), question, recalled, began, self.clock())
        return replace(question, mood_line=mood_line, recalled=recalled)

    async def _generate(
        self, script: Script, request: Completion, bias: SamplingBias
    ) -> AsyncGenerator[CompletionEvent]:
        model, reply_status = self.settings.model, ReplyStatus(self.bus, logged=True)
        temperature = model.fixed_temperature if request.temperature is None else request.temperature
        sampling = Sampling(
            request.max_tokens or model.max_reply_tokens, temperature, None, bias, request.controls
        )
        async with aclosing(self.backend.generate(script.prompt, sampling)) as events:
            async for event in events:
                reply_status.observe(event)
                yield event

    def _keep(self, question: Message, exchange: Exchange, reply: Turn, ending: ReplyEnded) -> None:
        """A tool's traffic is the caller's affair, so a reply is stored only once it calls none."""
        store, messages = self.store, self.store.messages
        if not messages.holds(question.id):
            messages.add(question)
            messages.save_mood_line(question.id, question.mood_line)
            store.memories.pin(question.id, asks_to_remember(question.content))
        messages.save_note(question)
        messages.fingerprint(question.id, [exchange.place, exchange.hash_with((*exchange.rest, reply)[0])])
        earlier, position = messages.exchange(question)[1:], messages.end_of_exchange(question)
        replayed = position < messages.end(question.episode_id)
        if reply.content and not (
            reply.calls or replayed or [reply.content] == [message.content for message in earlier]
        ):
            store.discard(earlier)
            answer = Message(
                question.episode_id, position, "assistant", reply.content, self.clock(), question.origin
            )
            answer = replace(answer, status="cut" if ending.finish_reason == "length" else "complete")
            messages.save(
                answer, sources=[question.id, *(excerpt.memory.id for excerpt in question.recalled)]
            )
        store.weigh(question, self.settings.memory.importance_threshold)


def _uncompacted(
    pairs: list[tuple[Exchange, Message | None]], episode_id: str, start: int
) -> list[tuple[Exchange, Message | None]]:
    """Without the turns that a summary now stands for, or that were cleared."""
    gone = (
        n
        for n, (_, message) in enumerate(pairs, 1)
        if message and message.episode_id == episode_id and message.position < start
    )
    return pairs[max(gone, default=0) :]
