"""The weekly reflection. It is worked out from appraisals, so every line of it can be traced."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from psyche.text import counted, day, listed, one_line
from psyche.types.feelings import ADJECTIVES, Appraisal, Emotion
from psyche.types.messages import Memory

LEAST_MESSAGES = 3
"""With fewer that show feeling, there is no pattern to speak of."""

_EMOTIONS = 2
_EPISODES = 2
_SHIFT = 0.2

Felt = tuple[Memory, Appraisal]


def describe(felt: Sequence[Felt], titles: Mapping[str, str]) -> tuple[str, list[Memory]]:
    """Takes the week's charged messages, oldest first. Returns the text, and the messages that it cites."""
    by_emotion: dict[Emotion, list[Felt]] = defaultdict(list)
    for memory, appraisal in felt:
        by_emotion[appraisal.primary].append((memory, appraisal))
    lines: list[str] = []
    cited = []
    for emotion, times in sorted(by_emotion.items(), key=lambda item: len(item[1]), reverse=True)[:_EMOTIONS]:
        strongest = {
            memory.episode_id: memory for memory, _ in sorted(times, key=lambda one: one[1].salience)
        }
        examples = list(strongest.values())[-_EPISODES:]
        places = [
            f"“{one_line(titles[memory.episode_id or ''], 40)}” ({day(memory.created_at)})"
            for memory in examples
        ]
        lead = "You also" if lines else "This week you most often"
        count = counted(len(times), "message")
        lines.append(f"{lead} sounded {ADJECTIVES[emotion]} ({count}), as in {listed(places)}.")
        cited += examples
    half = len(felt) // 2
    shift = fmean(a.valence for _, a in felt[half:]) - fmean(a.valence for _, a in felt[:half])
    if abs(shift) >= _SHIFT:
        lines.append(f"The week ended {'brighter' if shift > 0 else 'heavier'} than it began.")
    return " ".join(lines), cited
