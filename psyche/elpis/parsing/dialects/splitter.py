"""Taking tool calls out of an answer while it streams."""

from collections.abc import Sequence

from psyche.elpis.parsing.dialects.dialect import Dialect
from psyche.types.calls import ToolCall, ToolSchema
from psyche.types.events import TextDelta, ToolRequested


class CallSplitter:
    """Splits an answer into text and tool calls, however the stream is chunked. No markup gets through."""

    def __init__(self, dialect: Dialect, tools: Sequence[ToolSchema]) -> None:
        self._dialect = dialect
        self._tools = tools
        self._held = ""
        self._searched = 0
        self._fault = ""
        self._called = False
        self.in_call = False
        self.finished = False
        """Whether text has followed a call. The model is then inventing the result, and should be stopped."""

    @property
    def at_call_start(self) -> bool:
        return self.in_call and not self._held.strip()

    def feed(self, text: str) -> list[TextDelta | ToolRequested]:
        self._held += text
        if self.finished:
            return []
        return self._feed_call() if self.in_call else self._feed_text()

    def finish(self) -> list[TextDelta | ToolRequested]:
        if self.in_call:
            fault = self._fault or f"it ended before {self._dialect.close}"
            return [ToolRequested(ToolCall("unreadable", {}, fault))]
        text = self._held.rstrip()
        return [TextDelta(text)] if text and not self._called else []

    def _feed_text(self) -> list[TextDelta | ToolRequested]:
        before, opened, rest = self._held.partition(self._dialect.open)
        text = before.rstrip() if opened else before[: _safe_length(before, self._dialect.open)]
        if text and self._called:
            self.finished = True
            return []
        events: list[TextDelta | ToolRequested] = [TextDelta(text)] if text else []
        if not opened:
            self._held = before[len(text) :]
            return events
        self.in_call, self._held, self._searched, self._fault = True, rest, 0, ""
        return events + self._feed_call()

    def _feed_call(self) -> list[TextDelta | ToolRequested]:
        close = self._dialect.close
        while (end := self._held.find(close, self._searched)) >= 0:
            try:
                name, arguments = self._dialect.parse(self._held[:end], self._tools)
            except ValueError as error:
                # The closing tag may be inside an argument, such as a file's content, so try the next one.
                self._searched, self._fault = end + 1, self._fault or str(error)
                continue
            self.in_call, self._called, self._held = False, True, self._held[end + len(close) :]
            return [ToolRequested(ToolCall(name, arguments)), *self._feed_text()]
        return []


def _safe_length(text: str, tag: str) -> int:
    """How much text can be released: all but a possible start of the tag, and the white space before it."""
    starts = range(max(0, len(text) - len(tag)), len(text) + 1)
    return len(text[: next(start for start in starts if tag.startswith(text[start:]))].rstrip())
