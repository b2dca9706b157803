"""Transcripts that another program owns, and sends whole with each request to the API or MCP."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

from psyche.core import system_turn, tool_results
from psyche.core.budget import Budget
from psyche.core.context import WorkingContext
from psyche.core.conversation import Conversation
from psyche.core.reply import ReplyRecorder, StoredReply
from psyche.core.transcripts.caller_history import CallerHistory, Exchange
from psyche.core.transcripts.transcript import Transcript
from psyche.core.transcripts.user_messages import stored_messages_of
from psyche.elpis.backend import Prompt
from psyche.types.completions import Completion, Turn
from psyche.types.errors import PsycheError, WindowError
from psyche.types.events import ReplyEvent, ToolRequested
from psyche.types.messages import Clock, Message

_FRAME_TOKENS = 8
"""About what a chat template puts around one turn."""


class PlainTranscript(Transcript):
    """A caller's turns as they came. Nothing is recalled, felt or stored."""

    plain = True

    def __init__(
        self, conversation: Conversation, request: Completion, history: CallerHistory, now: datetime
    ) -> None:
        self.conversation = conversation
        self._request, self._history = request, history
        self.message = Message(conversation.episode_id, 0, "user", "", now, request.origin, has_note=False)

    async def load(self) -> WorkingContext:
        earlier = [(exchange, None) for exchange in self._history.exchanges[:-1]]
        return await self._with_exchanges(WorkingContext(self._history.instructions), earlier)

    def visible_ids(self, context: WorkingContext) -> set[str]:
        asked = (message.id for message in context.messages if message.role == "user" and message.has_note)
        return context.memory_ids | set(self.conversation.store.messages.reply_ids(asked))

    def too_long(self, size: int, budget: Budget) -> PsycheError:
        """Worded as OpenAI's is, because coding agents look for those words to start compacting."""
        return WindowError(
            f"This model's maximum context length is {budget.window} tokens. However, your "
            f"instructions, tools and newest turn have {size} tokens, which leaves no room for a reply. "
            "Send less, or raise `model.context_tokens`."
        )

    async def budget(self) -> Budget:
        return await self.conversation.budget(self._request.max_tokens)

    async def prompt(self, context: WorkingContext) -> Prompt:
        """A caller's tools are offered however small the window is."""
        return replace(await super().prompt(context), tools=self._request.options.tools)

    async def _with_exchanges(
        self, opening: WorkingContext, earlier: Sequence[tuple[Exchange, Message | None]]
    ) -> WorkingContext:
        """Takes each earlier exchange with its stored message, if it has one, whose note it keeps."""
        unstored = replace(
            self.message, id="", recalled=(), dreams=(), agenda=(), mood_line="", has_note=False
        )
        messages: list[Message] = []
        for exchange, stored in (*earlier, (self._history.exchanges[-1], self.message)):
            messages.append(replace(stored or unstored, content=exchange.text, position=len(messages)))
            for reply in exchange.replies:
                messages.append(
                    replace(
                        unstored,
                        role="assistant",
                        position=len(messages),
                        content=reply.content,
                        thought=reply.thought,
                        calls=reply.calls,
                    )
                )
        context = replace(opening, messages=tuple(messages))
        return context.starting_at(await self._steady_start(context))

    async def _steady_start(self, context: WorkingContext) -> int:
        """The position of the first message to keep, which stays the same from one request to the next.

        Nothing records where a caller's transcript was last cut. So this replays its growth, dropping to half
        whenever it outgrew the room, and the prompt's cache holds until the room runs out again.
        """
        fixed = [context.system, *(json.dumps(tool.as_openai()) for tool in self._request.options.tools)]
        messages = context.messages
        # A note counts with the reply, since it was not yet written when its message was first fitted.
        starts = [message.position for message in messages if message.role == "user"]
        noted = list(context.texts())
        texts = []
        for start, stop in pairwise([*starts, len(messages)]):
            asked = messages[start].content
            replies = "".join(map(_reply_text, messages[start + 1 : stop]))
            texts += [asked, noted[start].removesuffix(asked) + replies]
        counts = await self.conversation.backend.count([*fixed, *texts])
        room = (await self.budget()).prompt - sum(counts[: len(fixed)])
        sizes = [count + _FRAME_TOKENS for count in counts[len(fixed) :]]

        first = total = 0
        for number in range(len(starts)):
            total += sizes[2 * number]
            if total > room:
                while first < number and total > room // 2:
                    total -= sizes[2 * first] + sizes[2 * first + 1]
                    first += 1
            total += sizes[2 * number + 1]
        return starts[first]


class CallersTranscript(PlainTranscript):
    """A caller's turns with the profile, summaries and notes. The newest turn and its reply are stored."""

    plain = False

    def __init__(
        self,
        conversation: Conversation,
        request: Completion,
        history: CallerHistory,
        now: datetime,
        message_id: str | None,
    ) -> None:
        """There is no stored message if the newest turn holds no words of the user's own."""
        super().__init__(conversation, request, history, now)
        if message_id:
            self.message = conversation.store.messages.get(message_id)
            self.remembers = True
            self.needs_note = not history.exchanges[-1].replies
        self._opening: WorkingContext | None = None

    async def load(self) -> WorkingContext:
        conversation, history = self.conversation, self._history
        opening = self._opening = await conversation.opening()
        stored = await stored_messages_of(conversation.store, history.exchanges[:-1])
        earlier = [
            (exchange, None if message and message.id == self.message.id else message)
            for exchange, message in zip(history.exchanges[:-1], stored, strict=True)
        ]
        # Leaves out the exchanges that a summary now stands for, or that were cleared.
        gone = (
            count
            for count, message in enumerate(stored, 1)
            if message and message.episode_id == conversation.episode_id and message.position < opening.start
        )
        if history.instructions:
            opening = replace(opening, instructions=system_turn.callers_instructions(history.instructions))
        return await self._with_exchanges(opening, earlier[max(gone, default=0) :])

    def save(self, context: WorkingContext) -> None:
        """Freezes only the profile and summaries, since the context's positions are not the store's."""
        assert self._opening is not None
        self.conversation.save(self._opening)

    def recording_reply(self, clock: Clock) -> ReplyRecorder:
        """If the episode has moved on from the message, its stored replies stand."""
        last = self.conversation.store.messages.last_user_message(self.message.episode_id)
        if self.remembers and last and last.id == self.message.id:
            return _CallersReply(self.conversation, self.message, clock, self._history.exchanges[-1])
        return ReplyRecorder()


class _CallersReply(StoredReply):
    """Tool traffic is the caller's affair, so a reply is kept only if it has text and calls no tool."""

    def __init__(
        self, conversation: Conversation, answered: Message, clock: Clock, exchange: Exchange
    ) -> None:
        earlier = conversation.store.messages.exchange(answered)[1:]
        super().__init__(
            conversation, answered, clock, replaced=earlier, follows_tools=bool(exchange.replies)
        )
        self._exchange = exchange

    def add(self, event: ReplyEvent) -> None:
        if not (isinstance(event, ToolRequested) and event.call.fault):  # The caller is never sent those.
            super().add(event)

    def _save_whole(self, reply: Message) -> None:
        if reply.content or reply.calls:
            first = (*self._exchange.replies, Turn("assistant", reply.content, reply.calls))[0]
            self._store.messages.fingerprint(self._answered.id, [self._exchange.hash_with(first)])
        if reply.content and not reply.calls:
            super()._save_whole(reply)
        else:
            self._store.records.delete([reply.id])


def _reply_text(reply: Message) -> str:
    calls = (json.dumps([call.name, call.arguments]) + tool_results.output(call) for call in reply.calls)
    return reply.content + "".join(calls)
