"""The mood drawn in characters."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from textual.content import Content

from psyche.text import counted
from psyche.types.feelings import ADJECTIVES, Mood, Week

Paint = Callable[[Mood], str]

_ACROSS, _DOWN = 16, 5
"""Cells from the plane's centre to its edge."""
_CORNERS = ((0, 0, "tense"), (0, -1, "excited"), (-1, 0, "weary"), (-1, -1, "serene"))
_BARS = "▁▂▃▄▅▆▇█"
_WEEK_CELLS = 10


def plane(path: Sequence[Mood], paint: Paint) -> Content:
    """Valence runs to the right, and arousal up. The path ends where the mood is now."""
    cells = [[(" ", "")] * (2 * _ACROSS + 1) for _ in range(2 * _DOWN + 1)]
    for row in cells:
        row[_ACROSS] = ("│", "dim")
    cells[_DOWN] = [("┼" if x == _ACROSS else "─", "dim") for x in range(2 * _ACROSS + 1)]
    for y, x, word in _CORNERS:
        cells[y][slice(-len(word), None) if x else slice(len(word))] = [(letter, "dim") for letter in word]

    def put(mood: Mood, sign: str) -> None:
        cells[_DOWN - round(mood.arousal * _DOWN)][_ACROSS + round(mood.valence * _ACROSS)] = (
            sign,
            paint(mood),
        )

    for start, end in pairwise(path):
        for share in (step / _ACROSS for step in range(_ACROSS)):
            valence = start.valence + share * (end.valence - start.valence)
            put(Mood(valence, start.arousal + share * (end.arousal - start.arousal)), "·")
    for mood in path:
        put(mood, "○")
    put(path[-1], "●")
    return Content("\n").join([Content.assemble(*row) for row in cells])


def sparkline(course: Sequence[Mood], axis: Callable[[Mood], float], paint: Paint) -> Content:
    levels = (min(int((axis(mood) / 0.8 + 1) / 2 * len(_BARS)), len(_BARS) - 1) for mood in course)
    return Content.assemble(
        *((_BARS[max(n, 0)], paint(mood)) for n, mood in zip(levels, course, strict=True))
    )


def week(week: Week, paint: Paint) -> Content:
    bar = "━" * round(abs(week.valence) * _WEEK_CELLS)
    left, right = (bar, "") if week.valence < 0 else ("", bar)
    style = paint(Mood(week.valence, -abs(week.valence)))
    return Content.assemble(
        (f"{week.monday.day:>2} {week.monday:%b}   ", "dim"),
        (left.rjust(_WEEK_CELLS), style),
        ("│", "dim"),
        (right.ljust(_WEEK_CELLS), style),
        f"  {'even' if week.emotion == 'neutral' else 'most often ' + ADJECTIVES[week.emotion]}",
        (f" · {counted(week.messages, 'message')}", "dim"),
    )
