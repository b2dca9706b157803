"""`write_file` and `edit_file`"""

import asyncio
import difflib
import os
import re
from pathlib import Path

from psyche.agent import files
from psyche.agent.approval import ApprovalRequest
from psyche.agent.tool import ToolContext, ToolError, builtin_tool
from psyche.agent.tools.reading import locate_for_reading
from psyche.text import counted
from psyche.types.calls import ToolResult


async def _write_file(context: ToolContext, path: str, content: str) -> ToolResult:
    target = context.workspace.locate(path)
    before = _text_if_exists(target)
    if before is not None:
        content = _with_line_ends_of(before, content)
        if before.startswith(files.BYTE_ORDER_MARK):
            content = files.BYTE_ORDER_MARK + content
    return await _write_if_approved(context, target, before, content)


async def _edit_file(context: ToolContext, path: str, old_text: str, new_text: str) -> ToolResult:
    # An edit counts as a read too: whether `old_text` is found tells the model what the file holds.
    target = await locate_for_reading(context, path)
    before = files.read_text(target)
    if not old_text:
        raise ToolError("old_text is empty. Give the text to replace.")
    pattern = r"\r?\n".join(map(re.escape, files.normalise(old_text).split("\n")))
    matches = list(re.finditer(pattern, before))
    if not matches:
        raise ToolError("old_text is not in the file. Read the file and copy it exactly.")
    if len(matches) > 1:
        raise ToolError(f"old_text is in the file {len(matches)} times. Include more of what surrounds it.")
    start, stop = matches[0].span()
    after = before[:start] + _with_line_ends_of(before, new_text) + before[stop:]
    return await _write_if_approved(context, target, before, after)


async def _write_if_approved(
    context: ToolContext, target: Path, before: str | None, after: str
) -> ToolResult:
    """`before` is None for a file that does not exist yet."""
    if after == before:
        return ToolResult("ok", "no change", "The file already holds that.")
    if before is not None and not os.access(target, os.W_OK):
        raise ToolError("The file is read-only.")
    name = context.workspace.display_name(target)
    diff = await asyncio.to_thread(_diff, before or "", after)
    title = f"{'Create' if before is None else 'Change'} {name}?"
    await context.require_approval(
        ApprovalRequest(title, "\n".join([name, *diff]), "diff", context.workspace.write_scope(target))
    )
    if context.workspace.locate(str(target)) != target or _text_if_exists(target) != before:
        raise ToolError("The file changed while the user was deciding. Read it again.")
    files.replace_text(target, after)
    added, removed = (sum(line.startswith(sign) for line in diff) for sign in "+-")
    return ToolResult("ok", f"+{added} −{removed}", f"Wrote {name}.")


def _text_if_exists(path: Path) -> str | None:
    return files.read_text(path) if path.exists() else None


def _with_line_ends_of(original: str, text: str) -> str:
    mostly_crlf = 2 * original.count("\r\n") > original.count("\n")
    return files.normalise(text).replace("\n", "\r\n" if mostly_crlf else "\n")


def _diff(before: str, after: str) -> list[str]:
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", files.normalise(text)) for text in (before, after))
    # The first two lines of a unified diff would name the files.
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
