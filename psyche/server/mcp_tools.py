"""The MCP tools that agents see. Each tool's docstring is published as its description."""

import asyncio
from contextlib import aclosing, suppress
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any

from mcp.server.mcpserver import Context
from pydantic import Field

from psyche.clients.client import Client
from psyche.server import mcp_results as results
from psyche.server.chat_reply import ChatReply
from psyche.server.chat_request import MEMORY_MODEL, ChatMessage, ChatRequest, ChatTool
from psyche.types import events
from psyche.types.errors import ConfigError
from psyche.types.feelings import MoodEvent
from psyche.types.messages import Excerpt

_INDEX_WAIT_SECONDS = 30
"""How long a search waits for the index. Indexing a large import takes far longer, and search is by keyword
meanwhile.
"""


@dataclass(frozen=True)
class _LastChat:
    episode_id: str = ""
    messages: int = 0
    tokens: int = 0


def _caller_key(context: Context[Any, Any]) -> object:
    """Identifies a caller. The newest MCP version has no sessions, so its callers differ only by name."""
    client_params = context.session.client_params
    return (context.headers or {}).get("mcp-session-id"), client_params and client_params.client_info.name


class AgentTools:
    def __init__(self, client: Client, *, thinking: bool) -> None:
        self._client = client
        self._thinking = thinking
        self._last_chats: dict[object, _LastChat] = {}

    async def chat(
        self,
        messages: Annotated[list[ChatMessage], Field(min_length=1)],
        context: Context[Any, Any],
        tools: list[ChatTool] | None = None,
    ) -> results.Answer:
        """Talk to Psyche, which recalls, feels and remembers. Send the whole conversation each time, in
        OpenAI's shape. It never runs the tools that you give it: it returns calls for you to run.
        """
        request = ChatRequest(model=MEMORY_MODEL, messages=messages, tools=tools or [])
        completion = await asyncio.to_thread(request.completion, "mcp", thinking=self._thinking)
        reply, pieces = ChatReply(MEMORY_MODEL), 0
        async with aclosing(self._client.complete(completion)) as stream:
            async for event in stream:
                reply.add_event(event)
                if isinstance(event, events.PromptProgress | events.ThoughtDelta | events.TextDelta):
                    pieces += 1
                    await context.report_progress(
                        pieces, None, event.text if isinstance(event, events.TextDelta) else None
                    )
        self._last_chats[_caller_key(context)] = _LastChat(
            reply.episode_id, len(messages) + 1, reply.usage["total_tokens"]
        )
        return results.Answer(
            response=reply.text,
            tool_calls=reply.calls,
            finish_reason=reply.finish_reason,
            emotion=await self._emotion(),
            memories_retrieved=len(reply.recalled),
            memories=[results.Remembrance.of(excerpt) for excerpt in reply.recalled],
        )

    async def recall_memories(
        self, query: str, n: Annotated[int, Field(ge=1, le=100)] = 5
    ) -> results.Matches:
        """Search what the user has told Psyche, their documents and what agents have stored, by meaning,
        words, time or tag.
        """
        with suppress(TimeoutError):
            await asyncio.wait_for(self._client.memory.wait_for_index(), _INDEX_WAIT_SECONDS)
        hits = await self._client.memory.search(query, n)
        return results.Matches(
            memories=[results.Match.of(h.excerpt, score=h.score, relevant=h.relevant) for h in hits]
        )

    async def store_memory(
        self,
        content: str,
        importance: Annotated[float, Field(ge=0, le=1)] = 0.5,
        tags: Annotated[list[str] | None, Field(max_length=50)] = None,
    ) -> results.Remembrance:
        """Store something worth recalling later. It can be found by its tags too."""
        memory = await self._client.memory.add_for_agent(content, importance, tags or ())
        return results.Remembrance.of(Excerpt(memory, 0, len(memory.text)))

    async def list_agenda(self, since: date | None = None, before: date | None = None) -> results.Agenda:
        """The user's events and reminders, from today by default. With `before`, each repeat is listed."""
        return results.Agenda(
            entries=list(map(results.Entry.of, await self._client.agenda.entries(since, before)))
        )

    async def add_reminder(self, text: str) -> results.Entry:
        """Set a reminder. Say what and when in English, in local time: "call mum on Sunday at 6pm"."""
        return results.Entry.of(await self._client.agenda.add(text))

    async def get_emotion(self) -> results.Emotion:
        """Psyche's mood, and what last moved it."""
        return results.Emotion.of(await self._client.mood.now())

    async def update_emotion(
        self, event_type: MoodEvent, intensity: Annotated[float, Field(ge=0, le=2)] = 1.0
    ) -> results.Emotion:
        """Tell Psyche that something happened, which moves its mood."""
        return results.Emotion.of(await self._client.mood.feel(event_type, intensity))

    async def get_status(self, context: Context[Any, Any]) -> results.State:
        """The model, the working memory and its tokens, the number of memories, and the mood."""
        status, counts = await self._client.status(), await self._client.memory.counts()
        last = self._last_chats.get(_caller_key(context), _LastChat())
        return results.State(
            model=status.model,
            activity=status.activity,
            working_memory=results.WorkingMemory(
                messages=last.messages, tokens=last.tokens, window=status.context_size
            ),
            memories=counts.messages + counts.summaries + counts.facts,
            emotion=await self._emotion(),
        )

    async def clear_context(self, context: Context[Any, Any]) -> results.Cleared:
        """Empty the working memory: your last chat's messages are left out even if they are sent again.
        They can still be recalled.
        """
        last = self._last_chats.pop(_caller_key(context), _LastChat())
        if await self._client.history.episode(last.episode_id):
            await self._client.clear_context(last.episode_id)
        return results.Cleared(messages=last.messages)

    async def _emotion(self) -> results.Emotion | None:
        with suppress(ConfigError):
            return await self.get_emotion()
        return None
