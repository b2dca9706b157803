"""`write_file` and `edit_file`"""

import asyncio
import difflib
import os
import re
from pathlib import Path

from psyche.agent import files
from psyche.agent.approval import ApprovalRequest
from psyche.agent.tool import ToolContext, ToolError, builtin_tool
from psyche.agent.tools.reading import readable
from psyche.text import counted
from psyche.types.calls import ToolResult


async def _write_file(context: ToolContext, path: str, content: str) -> ToolResult:
    target = context.workspace.locate(path)
    before = _present_text(target)
    if before is not None:
        content = "\ufeff" * before.startswith("\ufeff") + _with_line_ends_of(before, content)
    return await _change(context, target, before, content)


async def _edit_file(context: ToolContext, path: str, old_text: str, new_text: str) -> ToolResult:
    target = await readable(context, path)  # Whether the text is found tells the model what the file holds.
    before = files.read_text(target)
    if not old_text:
        raise ToolError("old_text is empty. Give the text to replace.")
    pattern = r"\r?\n".join(map(re.escape, files.plain(old_text).split("\n")))
    places = list(re.finditer(pattern, before))
    if not places:
        raise ToolError("old_text is not in the file. Read the file and copy it exactly.")
    if len(places) > 1:
        raise ToolError(f"old_text is in the file {len(places)} times. Include more of what surrounds it.")
    start, stop = places[0].span()
    return await _change(
        context, target, before, before[:start] + _with_line_ends_of(before, new_text) + before[stop:]
    )


async def _change(context: ToolContext, target: Path, before: str | None, after: str) -> ToolResult:
    if after == before:
        return ToolResult("ok", "no change", "The file already holds that.")
    if before is not None and not os.access(target, os.W_OK):
        raise ToolError("The file is read-only.")
    name = context.workspace.name(target)
    diff = await asyncio.to_thread(_diff, before or "", after)
    title = f"{'Create' if before is None else 'Change'} {name}?"
    await context.require_approval(
        ApprovalRequest(title, "\n".join([name, *diff]), "diff", context.workspace.write_scope(target))
    )
    if context.workspace.locate(str(target)) != target or _present_text(target) != before:
        raise ToolError("The file changed while the user was deciding. Read it again.")
    files.replace_text(target, after)
    added, removed = (sum(line.startswith(sign) for line in diff) for sign in "+-")
    return ToolResult("ok", f"+{added} −{removed}", f"Wrote {name}.")


def _present_text(path: Path) -> str | None:
    return files.read_text(path) if path.exists() else None


def _with_line_ends_of(original: str, text: str) -> str:
    mostly_crlf = 2 * original.count("\r\n") > original.count("\n")
    return files.plain(text).replace("\n", "\r\n" if mostly_crlf else "\n")


def _diff(before: str, after: str) -> list[str]:
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", files.plain(text)) for text in (before, after))
    return [line.removesuffix("\n") for line in difflib.unified_diff(old, new)][2:]


WRITE_FILE = builtin_tool(
    "write_file",
    "Create or overwrite a file.",
    required={"path": "string", "content": "string"},
    title=lambda path, content: f"Writing {path} ({counted(len(content.splitlines()), 'line')})",
    run=_write_file,
)
EDIT_FILE = builtin_tool(
    "edit_file",
    "Replace text that occurs once in a file.",
    required={"path": "string", "old_text": "string", "new_text": "string"},
    title=lambda path, **_: f"Editing {path}",
    run=_edit_file,
)
