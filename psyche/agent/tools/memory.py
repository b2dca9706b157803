"""`recall_memories` and `store_memory`"""

from psyche.agent.tool import ToolContext, builtin_tool
from psyche.phrases import memory_line
from psyche.text import counted
from psyche.types.calls import ToolResult


async def _recall_memories(context: ToolContext, query: str) -> ToolResult:
    lines = [memory_line(excerpt) for excerpt in await context.client.recall_for_call(query, context.call_id)]
    return ToolResult(
        "ok", counted(len(lines), "memory", "memories"), "\n".join(lines) or "Nothing comes to mind."
    )


async def _store_memory(context: ToolContext, text: str) -> ToolResult:
    await context.client.remember_for_call(text, context.call_id)
    return ToolResult("ok", "stored", "Stored.")


RECALL_MEMORIES = builtin_tool(
    "recall_memories",
    "Search your memory of past conversations.",
    required={"query": "string"},
    title=lambda query: f"Recalling {query}",
    run=_recall_memories,
)
STORE_MEMORY = builtin_tool(
    "store_memory",
    "Note down something the user told you.",
    required={"text": "string"},
    title=lambda text: f"Remembering: {text}",
    run=_store_memory,
)
