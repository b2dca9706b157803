"""The ways in which a request to a server fails, where they call for different answers."""

import re

from psyche.text import one_line
from psyche.types.errors import ModelError

_OVERFLOW = re.compile(r"context[ _](length|size|window)", re.IGNORECASE)
_STATED_WINDOW = re.compile(r"(?:context length (?:is|of only) |context size \(|'n_ctx': )(\d+)")
_ADVICE: dict[int | None, str] = {
    402: "Check your account's credit.",
    404: "Check `model.name`, and that `model.url` ends in /v1.",
    429: "It is limiting requests. Wait a while, or check your account's quota.",
}


class UnreachableError(ModelError):
    """Nothing listens at the server's address."""


class BrokenOffError(ModelError):
    """The connection ended before the answer did."""


class RefusalError(ModelError):
    """The server answered with an error. Its words may quote a prompt, so they are shown but not logged."""

    def __init__(self, server: str, status: int | None, body: object, *, retry_after: str = "") -> None:
        with_status = f" with status {status}" if status else ""
        super().__init__(f"{server} failed{with_status}. {_ADVICE.get(status, 'See its log.')}")
        fields = body if isinstance(body, dict) else {}
        self.add_note(f"It said: {one_line(str(fields.get('message', body)), 300)}")
        self.status = status
        self.words = str(body)
        self.retry_after = int(retry_after) if retry_after.isdecimal() else None
        self.blames = str(fields.get("param") or body)
        """The field at fault, if the server names one apart, and otherwise all of its words."""

    @property
    def is_passing(self) -> bool:
        """Whether the same request may succeed later."""
        lasting = self.is_overflow or "insufficient_quota" in self.words
        return self.status in (408, 429, 500, 502, 503, 504, 529) and not lasting

    @property
    def is_overflow(self) -> bool:
        return _OVERFLOW.search(self.words) is not None

    @property
    def stated_window(self) -> int | None:
        stated = _STATED_WINDOW.search(self.words)
        return int(stated[1]) if stated else None
