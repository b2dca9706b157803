"""`/mood`: the mood, how it has moved, and why."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from psyche.phrases import mood_sentence
from psyche.text import day, printable
from psyche.tui.dialogs import mood_charts
from psyche.tui.panels.mood_colour import colour
from psyche.types.feelings import MoodPoint, MoodReport

_CAUSES = 11
_NEWLINE = Content("\n")


class MoodScreen(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q", "dismiss")]

    def __init__(self, report: MoodReport) -> None:
        super().__init__(classes="dialog")
        self._report = report

    def compose(self) -> ComposeResult:
        report, colour_of = self._report, partial(colour, theme=self.app.current_theme)
        course = [point.mood for point in report.course]
        recent = [move.mood for move in report.moves if move.at >= report.course[0].at]
        hours = round((report.now.at - report.course[0].at).total_seconds() / 3600)
        causes = [self._cause(move, colour_of) for move in reversed(report.moves)][:_CAUSES]
        weeks = [mood_charts.week_bar(week, colour_of) for week in reversed(report.weeks)]
        with VerticalScroll() as box:
            box.border_title = "Mood"
            box.border_subtitle = "↑↓ scroll · Esc closes"
            yield Static(Content.styled(printable(mood_sentence(report.now)), colour_of(report.now.mood)))
            with HorizontalGroup():
                yield Static(mood_charts.plane([*recent, report.now.mood], colour_of), id="plane")
                yield Static(_NEWLINE.join(causes) or "Nothing has moved it yet.", id="causes")
            yield Static(
                Content.assemble(
                    ("valence  ", "dim"),
                    mood_charts.sparkline(course, lambda mood: mood.valence, colour_of),
                    "\n",
                    ("arousal  ", "dim"),
                    mood_charts.sparkline(course, lambda mood: mood.arousal, colour_of),
                    "\n",
                    (" " * 9 + f"{hours} hours ago".ljust(len(course) - 3) + "now", "dim"),
                )
            )
            if weeks:
                yield Static(
                    _NEWLINE.join([Content.styled("How you sounded, by week", "bold"), *weeks]), id="weeks"
                )

    def _cause(self, move: MoodPoint, colour_of: mood_charts.MoodColour) -> Content:
        local = move.at.astimezone()
        when = f"{local:%H:%M}" if day(move.at) == day(self._report.now.at) else f"{local.day} {local:%b}"
        return Content.assemble((f"{when:<6} ", "dim"), ("○ ", colour_of(move.mood)), printable(move.cause))
