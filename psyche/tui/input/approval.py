"""The question that a tool asks before it acts."""

import asyncio
import time
from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import VerticalGroup, VerticalScroll
from textual.content import Content
from textual.timer import Timer
from textual.widgets import Static

from psyche.agent.approval import ApprovalRequest, Decision
from psyche.text import one_line, unmistakable

QUIET_BEFORE_SECONDS = 0.6
QUIET_AFTER_SECONDS = 0.5
"""A key answers only if it stands alone, so that neither the end of a word nor its start can."""

_TYPING_HINT = "typing goes to your draft: pause, then press one key"
_DECISIONS: dict[str, Decision] = {"y": "once", "a": "always", "n": "no"}
_DIFF_COLOURS = {"+": "$success", "-": "$error", "@": "dim"}


class ApprovalPanel(VerticalGroup):
    def __init__(self, type_into_draft: Callable[[str], object]) -> None:
        super().__init__()
        self._type_into_draft = type_into_draft
        self._held: tuple[str, Timer] | None = None
        self._typing = False
        self._detail = Static()
        self._scroll = VerticalScroll(self._detail, can_focus=False)
        self._choices = Static(classes="choices")
        self._pending: tuple[ApprovalRequest, asyncio.Future[Decision]] | None = None
        self._disturbed = 0.0

    @property
    def asking(self) -> bool:
        return self._pending is not None

    def compose(self) -> ComposeResult:
        yield from (self._scroll, self._choices)

    def on_mount(self) -> None:
        for change in ("scroll_y", "virtual_size"):
            self.watch(self._scroll, change, self._count_hidden, init=False)

    async def ask(self, request: ApprovalRequest) -> Decision:
        answer: asyncio.Future[Decision] = asyncio.get_running_loop().create_future()
        self._pending, self._typing = (request, answer), False
        self.border_title = Content(unmistakable(one_line(request.title, 200)))
        self._detail.update(_detail(request))
        self._scroll.scroll_home(animate=False)
        self._choices.update(_choices(request))
        self.display = True
        self.call_after_refresh(self._count_hidden)
        self.disturb()
        self.call_after_refresh(self.disturb)  # The quiet counts from when the question can be seen.
        try:
            return await answer
        finally:
            self._release()
            self._pending, self.display = None, False

    def disturb(self) -> None:
        self._disturbed = time.monotonic()

    def take(self, key: str, pressed_at: float) -> bool:
        """True if the key was for the question. Any other goes on to the draft."""
        if self._pending is None:
            return False
        if key == "enter" and self._held:
            self._answer()
            return True
        if held := self._release():
            self._type_into_draft(held)
            self.disturb()
        steps = {
            "up": -1,
            "down": 1,
            "pageup": -self._scroll.size.height,
            "pagedown": self._scroll.size.height,
        }
        if key in steps:
            self._scroll.scroll_relative(y=steps[key], animate=False)
            return True
        request = self._pending[0]
        offered = key in _DECISIONS and (key != "a" or request.scope)
        if offered and pressed_at - self._disturbed >= QUIET_BEFORE_SECONDS:
            self._held = key, self.set_timer(QUIET_AFTER_SECONDS, self._answer)
        else:
            self._typing = True
            self.disturb()
        self._choices.update(_choices(request, key if self._held else ""))
        self._count_hidden()
        return self._held is not None

    def _release(self) -> str:
        """Returns the key that was waiting to count as an answer, if one was."""
        if self._held is None:
            return ""
        (key, timer), self._held = self._held, None
        timer.stop()
        return key

    def _answer(self) -> None:
        if (key := self._release()) and self._pending and not self._pending[1].done():
            self._pending[1].set_result(_DECISIONS[key])

    def _count_hidden(self) -> None:
        below = self._scroll.virtual_size.height - self._scroll.size.height - round(self._scroll.scroll_y)
        hints = [_TYPING_HINT] * self._typing + [f"↓ {below:,} more below"] * (below > 0)
        self.border_subtitle = " · ".join(hints)


def _detail(request: ApprovalRequest) -> Content:
    lines = unmistakable(request.detail).split("\n")
    if request.language != "diff":
        return Content("\n".join(lines))
    return Content("\n").join([Content.styled(line, _DIFF_COLOURS.get(line[:1], "")) for line in lines])


def _choices(request: ApprovalRequest, pressed: str = "") -> Content:
    choices = {"y": "once", "n": "no"} | ({"a": f"always ({request.scope})"} if request.scope else {})
    parts = (
        Content.assemble((key, "bold $warning"), (f" {unmistakable(text)}", "reverse" * (key == pressed)))
        for key, text in choices.items()
    )
    return Content("   ").join(parts)
