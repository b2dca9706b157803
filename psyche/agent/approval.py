"""Asking before a tool acts, and remembering "always" until Psyche quits."""

import shlex
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

Decision = Literal["once", "always", "no"]

_SHELL_SYNTAX = frozenset(";&|<>$`(){}\\!#\n\r")
"""A command with any of these characters, even inside quotes, is never offered "always".

Asking needlessly costs less than a parser that disagrees with bash.
"""

_ANY_ARGUMENTS = frozenset(
    {(program,) for program in ("cat", "df", "du", "echo", "grep", "head", "ls", "pwd", "stat", "tail", "wc")}
    | {("git", subcommand) for subcommand in ("status", "log", "diff", "show", "blame")}
    | {("cargo", subcommand) for subcommand in ("check", "build", "test")}
    | {("which",), ("pytest",), ("mypy",), ("ruff", "check"), ("go", "test"), ("npm", "test")}
)
"""Commands for which "always" covers any arguments. `rm` or `python` would be unsafe with other ones."""


@dataclass(frozen=True)
class ApprovalRequest:
    title: str
    detail: str
    """The whole command, diff or path."""
    language: Literal["bash", "diff", "text"]
    scope: str | None
    """What "always" would allow, in words. None if "always" is not offered."""


class DeniedError(Exception):
    """The user refused a tool call. The message is for the model."""


class Approver:
    def __init__(self, ask: Callable[[ApprovalRequest], Awaitable[Decision]]) -> None:
        self._ask = ask
        self._allowed_scopes: set[str] = set()

    async def require(self, request: ApprovalRequest) -> None:
        """Asks the user unless the scope is always allowed, and raises `DeniedError` on a refusal."""
        if request.scope in self._allowed_scopes:
            return
        decision = await self._ask(request)
        if decision == "no":
            raise DeniedError("The user did not allow this. Do not try it another way.")
        if decision == "always" and request.scope:
            self._allowed_scopes.add(request.scope)


def command_scope(command: str) -> str | None:
    """What "always" would allow for a shell command, or None if it must be approved every time."""
    if _SHELL_SYNTAX & set(command):
        return None
    try:
        words = tuple(shlex.split(command))
    except ValueError:
        return None
    # git's --output is a redirection by another name.
    if not any(word.startswith("--output") for word in words):
        for prefix in (words[:1], words[:2]):
            if prefix in _ANY_ARGUMENTS:
                return f"{' '.join(prefix)} with any arguments"
    return f"exactly: {command.strip()}"
