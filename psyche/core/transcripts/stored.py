"""Transcripts that come from the store: the chat's, and a draft's."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from psyche.core import tool_results
from psyche.core.budget import Budget
from psyche.core.context import WorkingContext, whole_text
from psyche.core.conversation import Conversation
from psyche.core.long_text.request import earlier_text_to_work_through
from psyche.core.reply import ReplyRecorder, StoredReply
from psyche.core.transcripts.transcript import Transcript
from psyche.elpis.backend import Prompt
from psyche.types.errors import InputError, ModelError, PsycheError
from psyche.types.messages import Clock, Excerpt, Message

_LAST_WORD = re.compile(r"(?<!\S)\S*\w\Z")


class StoredTranscript(Transcript):
    def __init__(self, conversation: Conversation, message: Message, *, again: bool) -> None:
        """With `again`, the new reply replaces the message's earlier ones. Otherwise it follows them."""
        self.conversation, self.message = conversation, message
        replies = conversation.store.messages.exchange(message)[1:]
        self._follows_tools = bool(replies and replies[-1].calls) and not again
        self._replaced = [] if self._follows_tools else replies
        has_note = any(excerpt.annotation != "asked" for excerpt in message.recalled)
        self.needs_note = not (self._follows_tools or has_note)
        self.is_retry = any(reply.content or reply.calls for reply in self._replaced)
        self.remembers = True

    async def load(self) -> WorkingContext:
        conversation, message = self.conversation, self.message
        stop = conversation.store.messages.end_of_exchange(message)
        context = await conversation.context(before=stop if self._follows_tools else message.position + 1)
        if all(other.id != message.id for other in context.messages):
            raise InputError("That message has left the working context. Send it again.")
        if not self._follows_tools:
            return context
        last = context.messages[-1]
        room = (await self.budget()).tool_output // len(last.calls)
        calls = [await tool_results.cut_to(call, room, conversation.backend) for call in last.calls]
        return context.with_message(replace(last, calls=tuple(calls)))

    async def text_to_abridge(self) -> Message | None:
        message = self.message
        if message.abridgement or self.is_draft or self._follows_tools:
            return None
        if await self._overflows():
            return message
        return await earlier_text_to_work_through(self.conversation, message) if self.needs_note else None

    async def _overflows(self) -> bool:
        message, budget = self.message, await self.budget()
        backend, text = self.conversation.backend, whole_text(message)
        # Counting is skipped for a short message, since no token is shorter than a byte.
        if len(text.encode()) <= budget.long_text or (await backend.count([text]))[0] <= budget.long_text:
            return False
        alone = replace(await self.conversation.opening(), messages=(replace(message, recalled=()),))
        return await backend.measure(await self.prompt(alone)) > budget.prompt - budget.note

    def visible_ids(self, context: WorkingContext) -> set[str]:
        """Messages that wait their turn after this one count too, and so do replies that are replaced."""
        later = self.conversation.store.messages.between(self.message.episode_id, self.message.position)
        return context.memory_ids | {message.id for message in later}

    def too_long(self, size: int, budget: Budget) -> PsycheError:
        if self._follows_tools:
            return ModelError(
                "These tool calls have filled the window. Ask for less, or raise `model.context_tokens`."
            )
        return InputError(
            f"That message makes a prompt of {size:,} tokens, and the model's window has room for "
            f"{budget.largest_prompt:,}. Raise `model.context_tokens`, or shorten the persona."
        )

    async def without_messages_before(self, position: int, context: WorkingContext) -> WorkingContext:
        """A summary that is waiting to enter the prompt is better than dropping messages with none."""
        return await self.conversation.compacted(context) or context.starting_at(position)

    def lighter(self, context: WorkingContext) -> WorkingContext | None:
        """The context with its oldest tool result emptied."""
        for message in context.messages:
            for call in message.calls:
                emptied = replace(call, shown=0)
                if len(tool_results.shown(emptied)) < len(tool_results.shown(call)):
                    calls = tuple(emptied if other is call else other for other in message.calls)
                    return context.with_message(replace(message, calls=calls))
        return None

    def cut_a_result(self, context: WorkingContext) -> bool:
        return any(
            tool_results.shown(call) != tool_results.output(call) for call in context.messages[-1].calls
        )

    def recording_reply(self, clock: Clock) -> ReplyRecorder:
        return StoredReply(
            self.conversation, self.message, clock, replaced=self._replaced, follows_tools=self._follows_tools
        )


class DraftTranscript(StoredTranscript):
    """The episode as it would be if the user sent what they have typed so far. Nothing of it is stored."""

    is_draft = True

    def __init__(
        self, conversation: Conversation, text: str, asked: Sequence[Excerpt], now: datetime
    ) -> None:
        """`asked` is what Psyche's greeting was about, if the message would be the answer to one.

        A word that is still growing is left out: it may turn into other tokens, and would recall at random.
        """
        text = _LAST_WORD.sub("", text).rstrip()
        episode_id = conversation.episode_id
        position = conversation.store.messages.end(episode_id)
        draft = Message(episode_id, position, "user", text, now, "draft", recalled=tuple(asked))
        super().__init__(conversation, draft, again=False)
        self.remembers = False

    async def load(self) -> WorkingContext:
        return await self.conversation.context(draft=self.message)

    async def prompt(self, context: WorkingContext) -> Prompt:
        return replace(await super().prompt(context), is_draft=True)

    def recording_reply(self, clock: Clock) -> ReplyRecorder:
        return ReplyRecorder()
