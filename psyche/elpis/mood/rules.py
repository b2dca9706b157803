"""The rules of Psyche's mood.

Every change is a MoodShift, which moves the mood part of the way towards a target well inside the plane of
valence and arousal. So the mood has inertia, and no run of events, however long, can carry it past the
furthest target.
"""

from dataclasses import dataclass, replace
from datetime import timedelta

from psyche.config import MoodSettings
from psyche.elpis.backend import SamplingBias
from psyche.types.feelings import ADJECTIVES, Appraisal, Mood, MoodEvent

_MAX_TARGET = 0.85
_MAX_SHARE = 0.85
"""The largest share of the way that one shift can move the mood. Only the user's distress moves it this far,
so that no earlier high spirits are left in the reply.
"""
_EMPATHY_SHARE = 0.6
_MIN_NEWS = 0.35
"""The least novelty, weighted by self-relevance, at which an unemotional message moves the mood."""
_MIN_CONFIDENCE = 0.25


@dataclass(frozen=True)
class MoodShift:
    towards: Mood
    share: float
    cause: str

    def scaled(self, intensity: float) -> "MoodShift":
        return replace(self, share=self.share * intensity)

    def applied(self, mood: Mood) -> Mood:
        return _interpolate(mood, self.towards, min(max(self.share, 0), _MAX_SHARE))


EVENTS: dict[MoodEvent, MoodShift] = {
    "success": MoodShift(Mood(0.7, 0.3), 0.35, "something worked"),
    "failure": MoodShift(Mood(-0.5, 0.3), 0.3, "something failed"),
    "frustration": MoodShift(Mood(-0.6, 0.7), 0.4, "things kept failing"),
    "novelty": MoodShift(Mood(0.25, 0.7), 0.3, "it heard something new"),
    "insight": MoodShift(Mood(0.7, 0.55), 0.4, "it learned something"),
    "idle": MoodShift(Mood(0.05, -0.7), 0.3, "it was left in peace"),
    "dream": MoodShift(Mood(0.4, -0.5), 0.25, "it dreamt"),
}
CARE_LINE = "The user may be having a hard time. Be steady and warm."
_CARING_MOOD = Mood(0.3, -0.35)
_TROUBLES = ("sadness", "anxiety", "stress")


def temperament(settings: MoodSettings) -> Mood:
    return Mood(settings.valence, settings.arousal)


def decayed(mood: Mood, elapsed: timedelta, settings: MoodSettings, resting: Mood | None = None) -> Mood:
    half_lives = max(elapsed, timedelta()) / timedelta(minutes=settings.half_life_minutes)
    return _interpolate(mood, resting or temperament(settings), 1 - 0.5**half_lives)


def is_plainly_better(appraisal: Appraisal) -> bool:
    """Whether a message is glad enough to end the care that earlier distress began."""
    return appraisal.primary in ("joy", "contentment") and appraisal.valence >= 0.5


def shift_for_distress(appraisal: Appraisal) -> MoodShift:
    """Real distress makes Psyche warm and steady at once, whichever emotion was read in it."""
    adjective = ADJECTIVES[appraisal.primary] if appraisal.primary in _TROUBLES else "troubled"
    return MoodShift(_CARING_MOOD, _MAX_SHARE, f"you sounded {adjective}")


def shift_for_message(appraisal: Appraisal, *, guessed: bool = False) -> MoodShift | None:
    """Returns how a user's message that calls for no care shifts the mood, if it does.

    Psyche shares good feeling and small annoyance, while everyday trouble makes it a little warmer. Trouble
    that was only `guessed`, with no embedding, moves nothing, because plain statements are often misread so.
    """
    adjective = ADJECTIVES[appraisal.primary] if appraisal.primary != "neutral" else "troubled"
    share, troubled = _EMPATHY_SHARE * appraisal.confidence, _sounds_troubled(appraisal)
    if guessed and (troubled or appraisal.primary in _TROUBLES):
        return None
    if troubled:
        return MoodShift(_CARING_MOOD, share, f"you sounded {adjective}")
    flat = abs(appraisal.valence) < 0.2 and appraisal.arousal < 0.5
    if flat or appraisal.primary == "neutral" or appraisal.confidence < _MIN_CONFIDENCE:
        news = appraisal.novelty * appraisal.self_relevance
        return EVENTS["novelty"].scaled(1.5 * news) if news >= _MIN_NEWS and appraisal.valence >= 0 else None
    valence = appraisal.valence if appraisal.valence > 0 else 0.7 * appraisal.valence
    towards = Mood(_MAX_TARGET * valence, _MAX_TARGET * (2 * appraisal.arousal - 1))
    return MoodShift(towards, share, f"you sounded {adjective}")


def shift_for_memory(appraisal: Appraisal) -> MoodShift | None:
    shift = shift_for_message(appraisal) if appraisal.charged else None
    cause = f"it recalled you feeling {ADJECTIVES[appraisal.primary]}"
    return shift and replace(shift.scaled(0.25), cause=cause)


def mood_line(mood: Mood, *, caring: bool) -> str:
    """Returns the sentence about the mood that goes in a message's note."""
    if caring:
        return CARE_LINE
    return "" if mood.word == "steady" else f"You feel {mood.word}."


def bias(mood: Mood) -> SamplingBias:
    return SamplingBias(
        temperature=1 - 0.4 * mood.arousal, breadth=1 + 0.7 * mood.valence, steering=max(mood.valence, 0)
    )


def _sounds_troubled(appraisal: Appraisal) -> bool:
    """Whether the user sounds troubled, however mildly. Negative feelings other than sadness, anxiety and
    stress count only when they are about the user's own life, rather than about a printer.
    """
    if appraisal.primary in _TROUBLES:
        return appraisal.valence <= (0 if appraisal.self_relevance >= 0.5 else -0.3)
    return appraisal.self_relevance >= 0.6 and appraisal.valence <= -0.3


def _interpolate(start: Mood, end: Mood, share: float) -> Mood:
    return Mood(
        start.valence + share * (end.valence - start.valence),
        start.arousal + share * (end.arousal - start.arousal),
    )
