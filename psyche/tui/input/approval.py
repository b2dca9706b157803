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
"""A key is an answer only with this much quiet around it, so that typing a word cannot approve a tool."""

TYPING_HINT = "typing goes to your draft: pause, then press one key"
_DECISIONS: dict[str, Decision] = {"y": "once", "a": "always", "n": "no"}
_DIFF_COLOURS = {"+": "$success", "-": "$error", "@": "dim"}


class ApprovalPanel(VerticalGroup):
    def __init__(self, type_into_draft: Callable[[str], object]) -> None:
        super().__init__()
        self._type_into_draft = type_into_draft
        self._held_key: tuple[str, Timer] | None = None
        """A key that becomes the answer if no other key follows before its timer ends."""
        self._typing = False
        self._detail = Static()
        self._scroll = VerticalScroll(self._detail, can_focus=False)
        self._choices = Static(classes="choices")
        self._pending: tuple[ApprovalRequest, asyncio.Future[Decision]] | None = None
        self._quiet_since = 0.0

    @property
    def asking(self) -> bool:
        return self._pending is not None

    def compose(self) -> ComposeResult:
        yield from (self._scroll, self._choices)

    def on_mount(self) -> None:
        for change in ("scroll_y", "virtual_size"):
            self.watch(self._scroll, change, self._update_subtitle, init=False)

    async def ask(self, request: ApprovalRequest) -> Decision:
        answer: asyncio.Future[Decision] = asyncio.get_running_loop().create_future()
        self._pending, self._typing = (request, answer), False
        self.border_title = Content(unmistakable(one_line(request.title, 200)))
        self._detail.update(_detail(request))
        self._scroll.scroll_home(animate=False)
        self._choices.update(_choices(request))
        self.display = True
        self.call_after_refresh(self._update_subtitle)
        self.restart_quiet_period()
        # The quiet period counts from when the question can be seen.
        self.call_after_refresh(self.restart_quiet_period)
        try:
            return await answer
        finally:
            self._release_key()
            self._pending, self.display = None, False

    def restart_quiet_period(self) -> None:
        self._quiet_since = time.monotonic()

    def intercept_key(self, key: str, pressed_at: float) -> bool:
        """Returns True if the key was meant for the approval question. Any other key goes on to the draft."""
        if self._pending is None:
            return False
        if key == "enter" and self._held_key:
            self._decide()
            return True
        if held := self._release_key():
            self._type_into_draft(held)
            self.restart_quiet_period()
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
        if offered and pressed_at - self._quiet_since >= QUIET_BEFORE_SECONDS:
            self._held_key = key, self.set_timer(QUIET_AFTER_SECONDS, self._decide)
        else:
            self._typing = True
            self.restart_quiet_period()
        self._choices.update(_choices(request, key if self._held_key else ""))
        self._update_subtitle()
        return self._held_key is not None

    def _release_key(self) -> str:
        """Stops waiting on the key that might have been an answer, and returns that key, if any."""
        if self._held_key is None:
            return ""
        (key, timer), self._held_key = self._held_key, None
        timer.stop()
        return key

    def _decide(self) -> None:
        if (key := self._release_key()) and self._pending and not self._pending[1].done():
            self._pending[1].set_result(_DECISIONS[key])

    def _update_subtitle(self) -> None:
        below = self._scroll.virtual_size.height - self._scroll.size.height - round(self._scroll.scroll_y)
        hints = [TYPING_HINT] if self._typing else []
        if below > 0:
            hints.append(f"↓ {below:,} more below")
        self.border_subtitle = " · ".join(hints)


def _detail(request: ApprovalRequest) -> Content:
    lines = unmistakable(request.detail).split("\n")
    if request.language != "diff":
        return Content("\n".join(lines))
    return Content("\n").join([Content.styled(line, _DIFF_COLOURS.get(line[:1], "")) for line in lines])


def _choices(request: ApprovalRequest, pressed: str = "") -> Content:
    choices = {"y": "once", "n": "no"} | ({"a": f"always ({request.scope})"} if request.scope else {})
    parts = (
        Content.assemble(
            (key, "bold $warning"), (f" {unmistakable(text)}", "reverse" if key == pressed else "")
        )
        for key, text in choices.items()
    )
    return Content("   ").join(parts)
