"""Cutting a transcript of very many turns down, before it is sent to the mind."""

from collections.abc import Sequence
from itertools import groupby

from psyche.types.completions import Turn

MOST_EXCHANGES = 2000
"""No window has room for more than these, and handling tens of thousands would hold up other clients."""

_SEPARATE_USER_TURNS = 8


def latest_turns(turns: Sequence[Turn]) -> tuple[Turn, ...]:
    """The system turns, and the last 1,000 to 2,000 exchanges.

    The cut moves in steps, so that the transcript begins the same way from one request to the next.
    """
    said = (turn for turn in turns if turn.role != "system")
    runs = [list(run) for _, run in groupby(said, key=lambda turn: turn.role == "user")]
    starts = [number for number, run in enumerate(runs) if run[0].role == "user"]
    step = MOST_EXCHANGES // 2
    if dropped := max(len(starts) // step - 1, 0) * step:
        del runs[: starts[dropped]]
    return (*(turn for turn in turns if turn.role == "system"), *(t for run in runs for t in _joined(run)))


def _joined(run: list[Turn]) -> list[Turn]:
    """The mind joins the user's turns that stand in a row anyway, and looks at only the last few singly."""
    if run[0].role != "user" or len(run) <= _SEPARATE_USER_TURNS:
        return run
    earlier, last = run[:-_SEPARATE_USER_TURNS], run[-_SEPARATE_USER_TURNS:]
    content = "\n\n".join(turn.content for turn in earlier if turn.content)
    words = "\n\n".join(turn.words for turn in earlier if turn.words)
    return [Turn("user", content, own_words=None if words == content else words), *last]
