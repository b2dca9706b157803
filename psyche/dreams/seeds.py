"""Choosing what a dream dwells on."""

from collections.abc import Sequence
from datetime import datetime

from psyche.feelings import Mood
from psyche.messages import Memory
from psyche.mnemosyne.importance import vividness

_SEEDS = 3
_UNREAD_SALIENCE = 0.3


def choose(due: Sequence[Memory], others: Sequence[Memory], mood: Mood | None, now: datetime) -> list[Memory]:
    """What is due, then what is most vivid, salient and like the mood."""

    def appeal(memory: Memory) -> float:
        felt = memory.appraisal
        salience = felt.salience if felt else _UNREAD_SALIENCE
        accord = mood.valence * felt.valence + mood.arousal * (felt.arousal - 0.5) if mood and felt else 0
        return vividness(now - memory.created_at, salience, pinned=memory.pinned) * salience * 4.0**accord

    seeds = {memory.id: memory for memory in (*due, *sorted(others, key=appeal, reverse=True))}
    return list(seeds.values())[:_SEEDS]
