"""The phrases that name a time of day, or a moment that is some minutes or hours away."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import time, timedelta

from psyche.dates import vocabulary
from psyche.dates.vocabulary import HOUR, NUMBER

_HALF = r"(?P<half>[ap])\.?m\b\.?"
_MINUTE = r"[:.](?P<minute>[0-5]\d)"
_ALONE = r"(?![.,:]?\d|\s*(?:years?|yrs|months|weeks|days|hours|mins?|percent|degrees|k|of|quid|dollars)\b)"
_TIMES = [
    vocabulary.pattern(source)
    for source in (
        rf"(?P<hour>\d\d?)(?:{_MINUTE})?\s*(?:-|–|to|till?)\s*(?P<end>\d\d?)(?:[:.]\d\d)?\s*{_HALF}",
        rf"(?P<hour>{HOUR})(?:[:.]?(?P<minute>[0-5]\d))?\s*{_HALF}",
        r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::\d\d)?",
        r"(?P<hour>[01]\d|2[0-3])(?P<minute>[0-5]\d) ?h(?:rs|ours)?",
        r"at (?P<hour>\d\d?)h(?P<minute>[0-5]\d)?",
        rf"(?:(?<=at )a )?(?P<part>half(?: past)?|(?:quarter|five|ten|twenty) (?:past|to)) "
        rf"(?P<hour>{HOUR}){_ALONE}",
        r"(?:between|from) (?P<hour>\d\d?) (?:and|to|till?|until) (?P<end>\d\d?)",
        rf"(?P<hour>{HOUR})\s*(?:o['’]?\s*clock|-?ish)",
        rf"(?:at|@|around)\s*(?P<hour>{HOUR})(?:\.?(?P<minute>[0-5]\d))?{_ALONE}",
        r"(?<=day )(?P<hour>\d\d?)\.(?P<minute>[0-5]\d)",
        rf"by (?P<hour>\d\d?){_ALONE}",
        r"(?P<named>noon|midday|midnight)",
    )
]
_DELAY = vocabulary.pattern(
    rf"in (?:about |like )?(?:(?P<half>half an? hour)|(?P<count>\d+\.\d|{NUMBER})\s*"
    r"(?P<unit>s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?)(?P<and_half> and a half)?)"
)
_PARTS_OF_DAY = {
    vocabulary.pattern("mornings?|first thing|breakfast|wake"): time(9),
    vocabulary.pattern("lunch(?:time)?"): time(12),
    vocabulary.pattern("afternoons?|arvo"): time(14),
    vocabulary.pattern("evenings?|after work|dinner|drinks|party"): time(18),
    vocabulary.pattern("tonight|tonite|nights?|bed(?:time)?"): time(20),
}
_MINUTES = {"": 0, "half": 30, "quarter": 15, "five": 5, "ten": 10, "twenty": 20}
_SECONDS = {"s": 1, "m": 60, "h": 3600}


@dataclass(frozen=True)
class ClockTime:
    readings: tuple[time, ...]
    """The likelier comes first. There are two if the words do not say which half of the day."""


def find(text: str) -> Iterator[tuple[range, ClockTime | timedelta]]:
    """Each phrase's place in the text, best first."""
    for match in _DELAY.finditer(text):
        yield range(*match.span()), _delay(**_parts(match.groupdict()))
    for pattern in _TIMES:
        for match in pattern.finditer(text):
            if readings := _readings(**_parts(match.groupdict())):
                yield range(*match.span()), ClockTime(readings)


def part_of_day(text: str) -> time | None:
    """The usual hour of the part of the day that a text speaks of, if it does."""
    return next((hour for pattern, hour in _PARTS_OF_DAY.items() if pattern.search(text)), None)


def _parts(groups: dict[str, str | None]) -> dict[str, str]:
    return {name: " ".join(words.lower().split()) for name, words in groups.items() if words}


def _delay(half: str = "", count: str = "", unit: str = "", and_half: str = "") -> timedelta:
    if half:
        return timedelta(minutes=30)
    amount = float(count) if "." in count else vocabulary.number(count)
    return timedelta(seconds=(amount + (0.5 if and_half else 0)) * _SECONDS[unit[0]])


def _readings(
    hour: str = "", minute: str = "0", half: str = "", end: str = "", part: str = "", named: str = ""
) -> tuple[time, ...]:
    if named:  # "Friday at midnight" is the end of Friday.
        return (time(23, 59) if named == "midnight" else time(12),)
    number = vocabulary.number(hour)
    if number > 23:
        return ()
    if number > 12 or (hour.startswith("0") and not half):
        return (time(number, int(minute)),)
    amount, _, direction = part.partition(" ")
    minutes = (number % 12 * 60 + int(minute) + _MINUTES[amount] * (-1 if direction == "to" else 1)) % 720
    morning, afternoon = time(*divmod(minutes, 60)), time(*divmod(minutes + 720, 60))
    if half:
        crosses_noon = bool(end) and number % 12 > int(end) % 12
        return (afternoon if (half == "p") != crosses_noon else morning,)
    return (morning, afternoon) if morning.hour >= 7 else (afternoon, morning)
