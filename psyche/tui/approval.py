"""The question that a tool asks before it acts."""

import asyncio
import time

from textual.app import ComposeResult
from textual.containers import VerticalGroup, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from psyche.agent.approval import Answer, Question
from psyche.text import one_line, unmistakable

QUIET_SECONDS = 0.6
"""A key answers only after this long without typing, so that a word in progress cannot."""

_ANSWERS: dict[str, Answer] = {"y": "once", "a": "always", "n": "no"}
_DIFF_COLOURS = {"+": "$success", "-": "$error", "@": "dim"}


class ApprovalPanel(VerticalGroup):
    def __init__(self) -> None:
        super().__init__()
        self._detail = Static()
        self._scroll = VerticalScroll(self._detail, can_focus=False)
        self._choices = Static(classes="choices")
        self._pending: tuple[Question, asyncio.Future[Answer]] | None = None
        self._disturbed = 0.0

    @property
    def asking(self) -> bool:
        return self._pending is not None

    def compose(self) -> ComposeResult:
        yield from (self._scroll, self._choices)

    def on_mount(self) -> None:
        for change in ("scroll_y", "virtual_size"):
            self.watch(self._scroll, change, self._count_hidden, init=False)

    async def ask(self, question: Question) -> Answer:
        answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._pending = question, answer
        self.border_title = Content(unmistakable(one_line(question.title, 200)))
        self._detail.update(_detail(question))
        self._scroll.scroll_home(animate=False)
        self._choices.update(_choices(question))
        self.display = True
        self.call_after_refresh(self._count_hidden)
        self.disturb()
        self.call_after_refresh(self.disturb)  # The quiet counts from when the question can be seen.
        try:
            return await answer
        finally:
            self._pending, self.display = None, False

    def disturb(self) -> None:
        self._disturbed = time.monotonic()

    def take(self, key: str, pressed_at: float) -> bool:
        """True if the key was for the question. Any other goes on to the draft."""
        if self._pending is None:
            return False
        question, future = self._pending
        steps = {
            "up": -1,
            "down": 1,
            "pageup": -self._scroll.size.height,
            "pagedown": self._scroll.size.height,
        }
        if key in steps:
            self._scroll.scroll_relative(y=steps[key], animate=False)
            return True
        answer = _ANSWERS.get(key)
        if answer == "always" and not question.scope:
            answer = None
        if answer is None or pressed_at - self._disturbed < QUIET_SECONDS or future.done():
            self.disturb()
            return False
        future.set_result(answer)
        return True

    def _count_hidden(self) -> None:
        below = self._scroll.virtual_size.height - self._scroll.size.height - round(self._scroll.scroll_y)
        self.border_subtitle = f"↓ {below:,} more below" if below > 0 else ""


def _detail(question: Question) -> Content:
    lines = unmistakable(question.detail).split("\n")
    if question.language != "diff":
        return Content("\n".join(lines))
    return Content("\n").join([Content.styled(line, _DIFF_COLOURS.get(line[:1], "")) for line in lines])


def _choices(question: Question) -> Content:
    choices = {"y": "once", "n": "no"} | ({"a": f"always ({question.scope})"} if question.scope else {})
    parts = (
        Content.assemble((key, "bold $warning"), f" {unmistakable(text)}") for key, text in choices.items()
    )
    return Content("   ").join(parts)
