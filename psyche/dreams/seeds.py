"""Choosing the messages that a dream is about, which are called its seeds."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta

from psyche.mnemosyne.importance import vividness
from psyche.mnemosyne.keywords import overlap
from psyche.types.feelings import Mood
from psyche.types.messages import Memory

_SEEDS = 3
_FAR_DAYS = 14
_UNAPPRAISED_SALIENCE = 0.3
_ALIKE, _AFTER_A_DREAM = 0.3, 0.05


def choose(
    due: Sequence[Memory],
    others: Sequence[Memory],
    mood: Mood | None,
    now: datetime,
    lately: Sequence[Memory] = (),
) -> list[Memory]:
    """Chooses a dream's seeds: the `due` messages, then the most appealing of the `others`.

    A message appeals if it is vivid, salient, in keeping with the mood, and far from the seeds already
    chosen. It appeals far less for each time that it, or one like it, was `lately` dreamt on.
    """

    def appeal(memory: Memory) -> float:
        appraisal = memory.appraisal
        salience = appraisal.salience if appraisal else _UNAPPRAISED_SALIENCE
        mood_match = (
            mood.valence * appraisal.valence + mood.arousal * (appraisal.arousal - 0.5)
            if mood and appraisal
            else 0
        )
        repeats = sum(overlap(memory.text[:300], other.text[:300]) >= _ALIKE for other in lately)
        vivid = vividness(now - memory.created_at, salience, pinned=memory.pinned)
        return vivid * salience * 4.0**mood_match * math.pow(_AFTER_A_DREAM, repeats)

    seeds, rest = list(due), [memory for memory in others if memory not in due]
    while rest and len(seeds) < _SEEDS:
        rest.sort(key=lambda memory: appeal(memory) * math.prod(_distance(memory, seed) for seed in seeds))
        seeds.append(rest.pop())
    return seeds


def _distance(one: Memory, other: Memory) -> float:
    """How far apart two memories are in words, time and episode, from 0 to 1."""
    days = abs(one.created_at - other.created_at) / timedelta(days=1)
    apart = (1 + days) / (_FAR_DAYS + days) * (1 if one.episode_id != other.episode_id else 0.5)
    return apart * (1 - overlap(one.text[:300], other.text[:300])) ** 2
