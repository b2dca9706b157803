"""The words for months, weekdays and small numbers, as patterns and as values."""

import re

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = ("mo", "tu", "we", "th", "fr", "sa", "su")
_CARDINALS = "one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_HOURS = {word: number for number, word in enumerate(_CARDINALS.split(), 1)}
_COUNTS = {
    "fifteen": 15,
    "twenty": 20,
    "thirty": 30,
    "a couple of": 2,
    "a couple": 2,
    "a few": 3,
    "an": 1,
    "a": 1,
}
_PLACES = {word: number for number, word in enumerate(_ORDINALS.split(), 1)}
_PLACES |= {f"twenty {word}": 20 + number for word, number in _PLACES.items() if number < 10}
_PLACES |= {"thirtieth": 30, "thirty first": 31}

MONTH = "|".join([*_MONTHS.split(), "sept", *(month[:3] for month in _MONTHS.split())])
WEEKDAY = r"monday|tu\w{1,3}day|we[dn]\w{1,4}day|th\w{2,4}day|friday|sat\w{1,3}day|sunday"
"""Loose enough for the usual misspellings."""
SHORT_WEEKDAY = r"mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun"
TOMORROW = r"tomm?orr?ow?|tmrw?|tmw|tomoz|2morr?ow?|tomo"
HOUR = "|".join([r"\d\d?", *_HOURS])
NUMBER = "|".join([r"\d{1,3}", *_HOURS, *_COUNTS])
ORDINAL = "|".join([r"\d\d?(?:st|nd|rd|th)", *(words.replace(" ", "[ -]") for words in _PLACES)])


def pattern(source: str) -> re.Pattern[str]:
    """Matches whole words in any case, and not part of a price, a path or a percentage."""
    return re.compile(rf"(?<![\w/£$€])(?:{source})(?![\w/%])", re.IGNORECASE | re.ASCII)


def month_number(word: str) -> int:
    return [month[:3] for month in _MONTHS.split()].index(word[:3].lower()) + 1


def weekday_number(word: str) -> int:
    """Monday is 0."""
    return _WEEKDAYS.index(word[:2].lower())


def number(words: str) -> int:
    """The value of anything that `NUMBER` or `ORDINAL` matches."""
    words = words.lower().replace("-", " ")
    return (_HOURS | _COUNTS | _PLACES).get(words) or int(words.rstrip("stndrh"))
