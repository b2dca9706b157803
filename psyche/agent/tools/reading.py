"""`read_file` and `list_directory`"""

import asyncio
from pathlib import Path

from psyche.agent import files
from psyche.agent.tool import ToolContext, ToolError, builtin_tool
from psyche.text import counted
from psyche.types.calls import ToolResult


async def locate_for_reading(context: ToolContext, path: str) -> Path:
    """Where a path leads. The user is asked first if that is outside the workspace."""
    located = context.workspace.locate(path)
    if request := context.workspace.read_request(located):
        await context.require_approval(request)
    return located


async def _read_file(
    context: ToolContext, path: str, start_line: int = 1, end_line: int | None = None
) -> ToolResult:
    file = await locate_for_reading(context, path)
    text = files.normalise(await asyncio.to_thread(files.read_text, file))
    if not text:
        return ToolResult("ok", "empty", "(the file is empty)")
    lines = text.removesuffix("\n").split("\n")
    chosen = lines[max(start_line, 1) - 1 : end_line]
    if not chosen:
        raise ToolError(f"There are no such lines. The file has {counted(len(lines), 'line')}.")
    part = "" if len(chosen) == len(lines) else f"{len(chosen):,} of "
    return ToolResult("ok", part + counted(len(lines), "line"), "\n".join(chosen))


async def _list_directory(context: ToolContext, path: str = ".") -> ToolResult:
    names = await asyncio.to_thread(_entry_names, await locate_for_reading(context, path))
    return ToolResult(
        "ok", counted(len(names), "entry", "entries"), "\n".join(names) or "(the folder is empty)"
    )


def _entry_names(folder: Path) -> list[str]:
    return sorted(f"{entry.name}/" if entry.is_dir() else entry.name for entry in folder.iterdir())


READ_FILE = builtin_tool(
    "read_file",
    "Read a text file.",
    required={"path": "string"},
    optional={"start_line": "integer", "end_line": "integer"},
    title=lambda path, **_: f"Reading {path}",
    run=_read_file,
)
LIST_DIRECTORY = builtin_tool(
    "list_directory",
    "List a folder.",
    optional={"path": "string"},
    title=lambda path=".": f"Listing {'the workspace' if path == '.' else path}",
    run=_list_directory,
)
