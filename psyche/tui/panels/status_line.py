"""The line at the foot of the screen."""

from textual.content import Content
from textual.reactive import reactive
from textual.timer import Timer
from textual.widget import Widget

from psyche.text import one_line, printable
from psyche.tui.panels.mood_colour import colour
from psyche.types.feelings import Mood
from psyche.types.status import Status

_BAR_CELLS = 10
_COLOURS = {
    "no model": "$warning",
    "thinking": "$secondary",
    "reading": "$primary",
    "replying": "$primary",
    "thinking back": "$accent",
    "dreaming": "$accent",
    "asleep": "$accent",
}


class StatusLine(Widget):
    ALLOW_SELECT = False

    status = reactive(Status())
    thinking = reactive(False)
    mood: reactive[Mood | None] = reactive(None)
    private = reactive(False)
    persona = reactive("")
    lost = reactive(False)
    hint = reactive("")

    _expiry: Timer | None = None

    def flash(self, hint: str, seconds: float = 2) -> None:
        """Stands in for the status for a moment."""
        if self._expiry:
            self._expiry.stop()
        self.hint = hint
        self._expiry = self.set_timer(seconds, lambda: setattr(self, "hint", ""))

    def render(self) -> Content:
        if self.hint:
            return Content.styled(self.hint, "$warning")
        if self.lost:
            return Content.styled("connection lost · trying again", "$error")
        status = self.status
        figures = (
            [printable(one_line(self.persona, 12))] * bool(self.persona)
            + ["private"] * self.private
            + ["thinking on"] * self.thinking
        )
        if status.tokens_per_second:
            figures.append(f"{status.tokens_per_second:.0f} tok/s")
        if status.context_size:
            figures.append(f"{status.context_used:,}/{status.context_size:,} ctx")
        right = " · ".join(figures)
        state = Content.styled(_state(status), _COLOURS.get(status.activity, ""))
        if self.mood:
            state += Content.assemble(
                " · ", (f"● {self.mood.word}", colour(self.mood, self.app.current_theme))
            )
        room = max(8, self.size.width - len(right) - len(state) - 5)
        left = Content.assemble(
            f"{printable(one_line(status.model, room))} · " if status.model else "", state
        )
        return left + " " * max(2, self.size.width - left.cell_length - len(right)) + right


def _state(status: Status) -> str:
    if status.progress is None:
        return status.activity
    filled = round(status.progress * _BAR_CELLS)
    return f"{status.activity} {'━' * filled}{'╌' * (_BAR_CELLS - filled)} {status.progress:.0%}"
