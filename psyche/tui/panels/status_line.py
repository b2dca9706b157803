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
    disconnected = reactive(False)
    hint = reactive("")

    _hint_timer: Timer | None = None

    def flash(self, hint: str, seconds: float = 2) -> None:
        """Shows a hint in place of the status for a moment."""
        if self._hint_timer:
            self._hint_timer.stop()
        self.hint = hint
        self._hint_timer = self.set_timer(seconds, lambda: setattr(self, "hint", ""))

    def render(self) -> Content:
        if self.hint:
            return Content.styled(self.hint, "$warning")
        if self.disconnected:
            return Content.styled("connection lost · trying again", "$error")
        status = self.status
        details = []
        if self.persona:
            details.append(printable(one_line(self.persona, 12)))
        if self.private:
            details.append("private")
        if self.thinking:
            details.append("thinking on")
        if status.tokens_per_second:
            details.append(f"{status.tokens_per_second:.0f} tok/s")
        if status.context_size:
            details.append(f"{status.context_used:,}/{status.context_size:,} ctx")
        right = " · ".join(details)
        activity = Content.styled(_activity_text(status), _COLOURS.get(status.activity, ""))
        if self.mood:
            activity += Content.assemble(
                " · ", (f"● {self.mood.word}", colour(self.mood, self.app.current_theme))
            )
        room = max(8, self.size.width - len(right) - len(activity) - 5)
        left = Content.assemble(
            f"{printable(one_line(status.model, room))} · " if status.model else "", activity
        )
        return left + " " * max(2, self.size.width - left.cell_length - len(right)) + right


def _activity_text(status: Status) -> str:
    if status.progress is None:
        return status.activity
    filled = round(status.progress * _BAR_CELLS)
    return f"{status.activity} {'━' * filled}{'╌' * (_BAR_CELLS - filled)} {status.progress:.0%}"
