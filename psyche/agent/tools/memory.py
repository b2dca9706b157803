"""`recall_memories` and `store_memory`"""

from psyche.agent.tool import Bench, Tool, schema
from psyche.phrases import remembered
from psyche.text import counted
from psyche.types.calls import ToolResult


async def _recall_memories(bench: Bench, query: str) -> ToolResult:
    lines = [remembered(excerpt) for excerpt in await bench.client.look_up(query, bench.call_id)]
    return ToolResult(
        "ok", counted(len(lines), "memory", "memories"), "\n".join(lines) or "Nothing comes to mind."
    )


async def _store_memory(bench: Bench, text: str) -> ToolResult:
    await bench.client.note_down(text, bench.call_id)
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
