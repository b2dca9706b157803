"""Answering a message, with all that the mind does around the core's turn."""

import re
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from datetime import datetime

from psyche.config import Settings
from psyche.core import turn
from psyche.core.conversation import Conversation
from psyche.core.mood_tracker import MoodTracker
from psyche.core.reply_status import ReplyStatus
from psyche.elpis.backend import Sampling
from psyche.event_bus import EventBus
from psyche.mnemosyne.search.recall import Recall
from psyche.mnemosyne.store.store import Store
from psyche.phrases import memory_line
from psyche.types.calls import ToolResult
from psyche.types.errors import InputError
from psyche.types.events import Recalled, ReplyEvent
from psyche.types.knowledge import Cost
from psyche.types.messages import Clock, Excerpt, Message

_GROWING = re.compile(r"(?<!\S)\S*\w\Z")
_ONE_TOOL = 0.5
_FRUSTRATING_FAILURES = 3


@dataclass(frozen=True)
class Turns:
    settings: Settings
    mood_tracker: MoodTracker
    recall: Recall
    bus: EventBus
    clock: Clock

    async def answer(
        self, conversation: Conversation, question: Message, *, again: bool, private: bool
    ) -> AsyncGenerator[ReplyEvent]:
        store, model = conversation.store, self.settings.model
        reply_status = ReplyStatus(self.bus, question.episode_id, logged=not private)
        self.mood_tracker.set_temperament(conversation.persona)
        mood_line = await self.mood_tracker.appraise_message(store, question)
        began = time.monotonic()
        sampling = Sampling(
            model.max_reply_tokens, model.fixed_temperature, bias=self.mood_tracker.bias(store)
        )
        try:
            async with aclosing(
                turn.answer(conversation, question, self.recall, sampling, self.clock, again=again)
            ) as events:
                async for event in events:
                    reply_status.observe(event)
                    if isinstance(event, Recalled) and not again:
                        self.mood_tracker.recalled(store, question.id, mood_line, event.excerpts)
                        await log_recall(conversation, question, event.excerpts, began, self.clock())
                    yield event
        finally:
            store.weigh(question, self.settings.memory.importance_threshold)

    async def think_ahead(self, conversation: Conversation, text: str, asked: Sequence[Excerpt]) -> None:
        """Reads the prompt that this draft would have, up to its last word. Nothing is stored or felt."""
        store, episode_id = conversation.store, conversation.episode_id
        position = store.messages.end(episode_id)
        draft = Message(episode_id, position, "user", text, self.clock(), "draft", recalled=tuple(asked))
        draft = replace(draft, mood_line=await self.mood_tracker.preview(store, draft))
        context = await conversation.context()
        with suppress(InputError):  # It is too long, which the user is told on sending it.
            context = await turn.with_note(
                conversation, replace(context, messages=(*context.messages, draft)), self.recall
            )
            # A word that is still growing may become other tokens, and some models cannot take a token back.
            settled = replace(context.messages[-1], content=_GROWING.sub("", text).rstrip())
            prompt = await conversation.prompt(context.with_message(settled), answering=True)
            async with aclosing(conversation.backend.warm(replace(prompt, unfinished=True))) as steps:
                async for _ in steps:
                    pass

    def report(self, store: Store, call_id: str, result: ToolResult) -> None:
        store.calls.report(call_id, result)
        if result.outcome == "ok":
            self.mood_tracker.feel("success", _ONE_TOOL, store)
        elif result.outcome == "failed":
            stuck = store.calls.latest_outcomes(_FRUSTRATING_FAILURES) == ["failed"] * _FRUSTRATING_FAILURES
            self.mood_tracker.feel("frustration" if stuck else "failure", store=store)


async def log_recall(
    conversation: Conversation, question: Message, excerpts: Sequence[Excerpt], began: float, now: datetime
) -> None:
    """`began` is by the monotonic clock."""
    seconds, texts = time.monotonic() - began, [memory_line(excerpt) for excerpt in excerpts]
    cost = Cost(sum(await conversation.backend.count(texts)) if texts else 0, seconds)
    conversation.store.operation_log.record("recall", (e.memory.id for e in excerpts), question.id, now, cost)
