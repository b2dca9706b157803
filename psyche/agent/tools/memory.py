"""`recall_memories` and `store_memory`"""

from datetime import UTC, datetime
from typing import Any

from psyche.agent.tool import ToolContext, ToolError, builtin_tool
from psyche.phrases import ABOUT_DOCUMENTS, dream_line, memory_line
from psyche.text import counted, quoted
from psyche.types.calls import ToolResult
from psyche.types.messages import EVERYTHING, MemoryRequest

_COUNTED = {
    None: "The user's messages",
    "message": "The user's messages",
    "fact": "Facts",
    "summary": "Summaries",
    "dream": "Dreams",
    "document": "Documents",
}


async def _recall_memories(
    context: ToolContext,
    query: str = "",
    since: str = "",
    before: str = "",
    kind: Any = None,
    person: str = "",
) -> ToolResult:
    request = MemoryRequest(
        query, _midnight(since) or EVERYTHING.since, _midnight(before) or EVERYTHING.before, kind, person
    )
    found = await context.client.recall_for_call(request, context.call_id)
    lines = [
        *(memory_line(excerpt, whole_path=True) for excerpt in found.excerpts),
        *map(dream_line, found.dreams),
    ]
    summary = counted(len(lines), "memory", "memories")
    if not lines:
        return ToolResult("ok", summary, "Nothing comes to mind.")
    if any(excerpt.memory.kind == "document" for excerpt in found.excerpts):
        lines.insert(0, ABOUT_DOCUMENTS)
    if kind == "document":
        return ToolResult("ok", summary, "\n".join(lines))
    count = (
        f"{_COUNTED[kind]} that match{' word for word' if query and kind != 'dream' else ''}: {found.total}."
    )
    return ToolResult("ok", summary, "\n".join([*lines, count]))


def _midnight(day: str) -> datetime | None:
    try:
        return datetime.strptime(day, "%Y-%m-%d").astimezone(UTC) if day else None
    except (ValueError, OverflowError):
        raise ToolError(f"{quoted(day)} is not a date. Write it as YYYY-MM-DD.") from None


def _describe_recall(
    query: str = "", since: str = "", before: str = "", kind: str = "", person: str = ""
) -> str:
    filters = (
        kind and _COUNTED[kind].lower(),
        person and f"about {person}",
        since and f"since {since}",
        before and f"before {before}",
    )
    return " ".join(filter(None, ["Recalling", query, *filters]))


async def _store_memory(context: ToolContext, text: str) -> ToolResult:
    await context.client.remember_for_call(text, context.call_id)
    return ToolResult("ok", "stored", "Stored.")


RECALL_MEMORIES = builtin_tool(
    "recall_memories",
    "Search past conversations and the user's documents, and count the matches. Dates are YYYY-MM-DD.",
    optional={
        "query": "string",
        "since": "string",
        "before": "string",
        "kind": ("message", "fact", "summary", "dream", "document"),
        "person": "string",
    },
    title=_describe_recall,
    run=_recall_memories,
)
STORE_MEMORY = builtin_tool(
    "store_memory",
    "Note down something the user told you.",
    required={"text": "string"},
    title=lambda text: f"Remembering: {text}",
    run=_store_memory,
)
