"""When to dream, and when to sleep."""

from psyche.config import DreamSettings

DREAMS_PER_ABSENCE = 3

_PAUSE_GROWTH = 4
_BATTERY_SHARE = 0.25


def pause(settings: DreamSettings, dreams: int) -> float | None:
    """The seconds of quiet to wait before the next dream, or None if Psyche has dreamt enough for now.

    `dreams` is how many there have been since the user last said something.
    """
    if dreams >= DREAMS_PER_ABSENCE:
        return None
    return settings.idle_seconds * float(_PAUSE_GROWTH**dreams)


def may_dream(settings: DreamSettings, seconds_today: float, *, on_battery: bool) -> bool:
    return seconds_today < settings.daily_minutes * 60 * (_BATTERY_SHARE if on_battery else 1)
