"""The mood drawn in characters."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from textual.content import Content

from psyche.text import counted
from psyche.types.feelings import ADJECTIVES, Mood, Week

MoodColour = Callable[[Mood], str]

_HALF_WIDTH, _HALF_HEIGHT = 16, 5
"""Cells from the plane's centre to its edge."""
_CORNERS = ((0, 0, "tense"), (0, -1, "excited"), (-1, 0, "weary"), (-1, -1, "serene"))
_BARS = "▁▂▃▄▅▆▇█"
_WEEK_CELLS = 10


def plane(path: Sequence[Mood], colour_of: MoodColour) -> Content:
    """Plots a path of moods that ends at the present one. Valence runs to the right, and arousal up."""
    cells = [[(" ", "")] * (2 * _HALF_WIDTH + 1) for _ in range(2 * _HALF_HEIGHT + 1)]
    for row in cells:
        row[_HALF_WIDTH] = ("│", "dim")
    cells[_HALF_HEIGHT] = [("┼" if x == _HALF_WIDTH else "─", "dim") for x in range(2 * _HALF_WIDTH + 1)]
    for y, x, word in _CORNERS:
        cells[y][slice(-len(word), None) if x else slice(len(word))] = [(letter, "dim") for letter in word]

    def plot(mood: Mood, sign: str) -> None:
        y = _HALF_HEIGHT - round(mood.arousal * _HALF_HEIGHT)
        x = _HALF_WIDTH + round(mood.valence * _HALF_WIDTH)
        cells[y][x] = (sign, colour_of(mood))

    for start, end in pairwise(path):
        for share in (step / _HALF_WIDTH for step in range(_HALF_WIDTH)):
            valence = start.valence + share * (end.valence - start.valence)
            plot(Mood(valence, start.arousal + share * (end.arousal - start.arousal)), "·")
    for mood in path:
        plot(mood, "○")
    plot(path[-1], "●")
    return Content("\n").join([Content.assemble(*row) for row in cells])


def sparkline(course: Sequence[Mood], axis: Callable[[Mood], float], colour_of: MoodColour) -> Content:
    levels = (min(int((axis(mood) / 0.8 + 1) / 2 * len(_BARS)), len(_BARS) - 1) for mood in course)
    return Content.assemble(
        *((_BARS[max(level, 0)], colour_of(mood)) for level, mood in zip(levels, course, strict=True))
    )


def week_bar(week: Week, colour_of: MoodColour) -> Content:
    bar = "━" * round(abs(week.valence) * _WEEK_CELLS)
    left, right = (bar, "") if week.valence < 0 else ("", bar)
    style = colour_of(Mood(week.valence, -abs(week.valence)))
    return Content.assemble(
        (f"{week.monday.day:>2} {week.monday:%b}   ", "dim"),
        (left.rjust(_WEEK_CELLS), style),
        ("│", "dim"),
        (right.ljust(_WEEK_CELLS), style),
        f"  {'even' if week.emotion == 'neutral' else 'most often ' + ADJECTIVES[week.emotion]}",
        (f" · {counted(week.messages, 'message')}", "dim"),
    )
