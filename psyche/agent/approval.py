"""Asking before a tool acts, and remembering "always" until Psyche quits."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

Decision = Literal["once", "always", "no"]


@dataclass(frozen=True)
class ApprovalRequest:
    title: str
    detail: str
    """The whole command, diff or path."""
    language: Literal["bash", "diff", "text"]
    scope: str | None
    """What "always" would allow, in words. None if "always" is not offered."""
    advice: str = ""
    """What to tell a user who answers "always"."""


class DeniedError(Exception):
    """The user refused a tool call. The message is for the model."""


class Approver:
    def __init__(self, ask: Callable[[ApprovalRequest], Awaitable[Decision]]) -> None:
        self._ask = ask
        self.allowed_scopes: set[str] = set()

    async def require(self, request: ApprovalRequest) -> None:
        """Asks the user unless the scope is always allowed, and raises `DeniedError` on a refusal."""
        if request.scope in self.allowed_scopes:
            return
        decision = await self._ask(request)
        if decision == "no":
            raise DeniedError("The user did not allow this. Do not try it another way.")
        if decision == "always" and request.scope:
            self.allowed_scopes.add(request.scope)
