"""The weekly reflection. It is worked out from appraisals, so every line of it can be traced."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from psyche.text import counted, day, listed, one_line
from psyche.types.feelings import ADJECTIVES, Appraisal, Emotion
from psyche.types.messages import Memory

LEAST_MESSAGES = 3
"""A week needs this many emotionally charged messages to get a reflection."""

_MAX_EMOTIONS = 2
_EXAMPLES_PER_EMOTION = 2
_NOTABLE_VALENCE_SHIFT = 0.2

AppraisedMessage = tuple[Memory, Appraisal]


def describe(charged: Sequence[AppraisedMessage], titles: Mapping[str, str]) -> tuple[str, list[Memory]]:
    """Takes the week's charged messages, oldest first. Returns the text, and the messages that it cites."""
    by_emotion: dict[Emotion, list[AppraisedMessage]] = defaultdict(list)
    for memory, appraisal in charged:
        by_emotion[appraisal.primary].append((memory, appraisal))
    lines: list[str] = []
    cited = []
    commonest_first = sorted(by_emotion.items(), key=lambda item: len(item[1]), reverse=True)
    for emotion, messages in commonest_first[:_MAX_EMOTIONS]:
        strongest = {
            memory.episode_id: memory for memory, _ in sorted(messages, key=lambda pair: pair[1].salience)
        }
        examples = list(strongest.values())[-_EXAMPLES_PER_EMOTION:]
        citations = [
            f"“{one_line(titles[memory.episode_id or ''], 40)}” ({day(memory.created_at)})"
            for memory in examples
        ]
        lead = "You also" if lines else "This week you most often"
        count = counted(len(messages), "message")
        lines.append(f"{lead} sounded {ADJECTIVES[emotion]} ({count}), as in {listed(citations)}.")
        cited += examples
    half = len(charged) // 2
    valences = [appraisal.valence for _, appraisal in charged]
    shift = fmean(valences[half:]) - fmean(valences[:half])
    if abs(shift) >= _NOTABLE_VALENCE_SHIFT:
        lines.append(f"The week ended {'brighter' if shift > 0 else 'heavier'} than it began.")
    return " ".join(lines), cited
