"""`/documents`"""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path

from psyche.tui.dialogs.documents_screen import DocumentsScreen
from psyche.tui.dialogs.setup.question import existing_path
from psyche.tui.session.session import Session
from psyche.types.errors import InputError


async def documents(session: Session, argument: str) -> None:
    """Takes a path to add, or the words of `psyche documents`."""
    session.require_memory()
    verb, _, rest = argument.partition(" ")
    if verb == "remove" and rest:
        path = Path(os.path.expanduser(rest.strip()))  # noqa: PTH111 (Path raises on an unknown user)
        with suppress(InputError):  # A folder that has been deleted can still be removed.
            path = existing_path(rest.strip())
        await session.erase(partial(session.client.documents.remove, path.resolve()))
    elif argument not in ("", "list", "add", "remove"):
        await session.client.documents.add(
            existing_path(rest.strip() if verb == "add" else argument).resolve()
        )
    session.widgets.app.push_screen(DocumentsScreen(session))
