"""Days and moments in words, which are the same on the screen and in the prompt."""

from datetime import date, datetime

from psyche.types.agenda import When

_NEAR_DAYS = {-1: "yesterday", 0: "today", 1: "tomorrow"}


def day_in_words(day: date, today: date | None = None) -> str:
    """The year is left out if it is today's."""
    words = f"{day:%A} {day.day} {day:%b}"
    return words if today and today.year == day.year else f"{words} {day.year}"


def hour_in_words(moment: datetime) -> str:
    moment = moment.astimezone()
    minutes = f":{moment:%M}" if moment.minute else ""
    return f"{moment.hour % 12 or 12}{minutes} {'am' if moment.hour < 12 else 'pm'}"


def when_in_words(when: When, today: date | None = None) -> str:
    """Such as "tomorrow, Thursday 12 Nov, at 2 pm". With no `today`, the words hold on any day."""
    first, last = day_in_words(when.first_day, today), day_in_words(when.last_day, today)
    near = _NEAR_DAYS.get((when.first_day - today).days) if today else None
    if when.days > 1:
        parts = [f"between {first} and {last}" if when.unsure else f"{first} to {last}"]
    else:
        parts = [near, first] if near else [first]
    if not when.all_day:
        parts.append(f"at {hour_in_words(when.starts_at)}")
    if when.repeat:
        parts.append("on weekdays" if when.repeat == "weekdays" else when.repeat)
    return ", ".join(parts) + (" (unsure)" if when.unsure else "")
