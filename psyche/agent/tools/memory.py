"""`recall_memories` and `store_memory`"""

from psyche.agent.tool import Tool, ToolContext, schema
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


RECALL_MEMORIES = Tool(
    schema("recall_memories", "Search your memory of past conversations.", query="string"),
    lambda query: f"Recalling {query}",
    _recall_memories,
)
STORE_MEMORY = Tool(
    schema("store_memory", "Note down something the user told you.", text="string"),
    lambda text: f"Remembering: {text}",
    _store_memory,
)
