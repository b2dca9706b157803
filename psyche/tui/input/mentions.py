"""`@path` in a draft: completing it, and attaching the file."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from psyche.agent.attachments import read_attachment
from psyche.agent.workspace import Workspace
from psyche.text import printable
from psyche.tui.input.suggestions import Suggestion
from psyche.types.messages import Attachment

_MENTION = re.compile(r"""(?<!\S)@(?:"([^"\n]+)"|'([^'\n]+)'|((?:\\ |\S)+))""")
"""A terminal quotes the path of a file that is dropped on it, or escapes its spaces."""
_UNFINISHED_MENTION = re.compile(r'(?<!\S)@(?:"([^"\n]*)|((?:\\ |[^\s"])*))\Z')
_ESCAPE = re.compile(r"\\(.)")
_PATH_CHARACTERS = 4096


def attach(draft: str, pasted: Sequence[str], workspace: Workspace) -> tuple[Attachment, ...]:
    """Reads the files that a draft mentions. A mention of no file, such as a handle, stays text.

    Pasted lines attach nothing: someone else may have written them.
    """
    for text in pasted:
        if "\n" in text:
            draft = draft.replace(text, " ")
    attachments = {}
    for mention in _MENTION.finditer(draft):
        written = mention[1] or mention[2] or mention[3]
        spellings = (written, _ESCAPE.sub(r"\1", written))
        for name in (name for one in spellings for name in (one, one.rstrip(".,;:!?)"))):
            if os.path.isfile(path := workspace.locate(name)):  # noqa: PTH113 (Path raises on a long name)
                attachments[path] = read_attachment(path, name)
                break
    return tuple(attachments.values())


def suggestions(before_cursor: str, workspace: Workspace) -> list[Suggestion]:
    """The files and folders that the mention being typed could go on to name."""
    typed = _UNFINISHED_MENTION.search(before_cursor[-_PATH_CHARACTERS:])
    if typed is None:
        return []
    folder, prefix = os.path.split(typed[1] or _ESCAPE.sub(r"\1", typed[2] or ""))
    paths = []
    with suppress(OSError), os.scandir(workspace.locate(folder)) as entries:
        for entry in entries:
            hidden = entry.name.startswith(".") and not prefix.startswith(".")
            if (
                entry.name.lower().startswith(prefix.lower())
                and not hidden
                and printable(entry.name) == entry.name
            ):
                path = os.path.join(folder, entry.name)  # noqa: PTH118
                paths.append(f"{path}/" if entry.is_dir() else path)
    completed = [_mention(path) for path in sorted(paths, key=str.lower)]
    return [Suggestion(typed=typed[0], text=mention, label=mention) for mention in completed]


def _mention(path: str) -> str:
    """A folder's mention gets no closing quote or space, so that the user can go on typing the path."""
    quote = '"' if " " in path else ""
    return f"@{quote}{path}" if path.endswith("/") else f"@{quote}{path}{quote} "
