"""Asking before a tool acts, and remembering "always" until Psyche quits."""

import shlex
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

Decision = Literal["once", "always", "no"]

_SHELL_SYNTAX = frozenset(";&|<>$`(){}\\!#\n\r")
"""Looked for inside quotes too. A needless question costs less than a parser that disagrees with bash."""

_ANY_ARGUMENTS = frozenset(
    tuple(command.split())
    for command in (
        *("cat", "df", "du", "echo", "grep", "head", "ls", "pwd", "stat", "tail", "wc", "which"),
        *("git status", "git log", "git diff", "git show", "git blame"),
        *("pytest", "mypy", "ruff check", "cargo check", "cargo build", "cargo test", "go test", "npm test"),
    )
)
"""For these, "always" covers other arguments too. For `rm` or `python`, those change everything."""


@dataclass(frozen=True)
class ApprovalRequest:
    title: str
    detail: str
    """The whole command, diff or path."""
    language: Literal["bash", "diff", "text"]
    scope: str | None
    """What "always" would allow, in words. None if it is not on offer."""


class DeniedError(Exception):
    """Tells the model that it may not."""


class Approver:
    def __init__(self, ask: Callable[[ApprovalRequest], Awaitable[Decision]]) -> None:
        self._ask = ask
        self._always: set[str] = set()

    async def require(self, request: ApprovalRequest) -> None:
        if request.scope in self._always:
            return
        answer = await self._ask(request)
        if answer == "no":
            raise DeniedError("The user did not allow this. Do not try it another way.")
        if answer == "always" and request.scope:
            self._always.add(request.scope)


def command_scope(command: str) -> str | None:
    if _SHELL_SYNTAX & set(command):
        return None
    try:
        words = tuple(shlex.split(command))
    except ValueError:
        return None
    # git's --output is a redirection by another name.
    if not any(word.startswith("--output") for word in words):
        for known in (words[:1], words[:2]):
            if known in _ANY_ARGUMENTS:
                return f"{' '.join(known)} with any arguments"
    return f"exactly: {command.strip()}"
