"""The days that people name instead of dating. Where countries differ, these are the United States'."""

from datetime import date

from dateutil.easter import easter
from dateutil.relativedelta import MO, TH, relativedelta

_FROM_NEW_YEAR = {
    "new years eve": relativedelta(month=12, day=31),
    "nye": relativedelta(month=12, day=31),
    "new year": relativedelta(),
    "valentine": relativedelta(month=2, day=14),
    "st patrick": relativedelta(month=3, day=17),
    "memorial day": relativedelta(month=5, day=31, weekday=MO(-1)),
    "labor day": relativedelta(month=9, weekday=MO),
    "halloween": relativedelta(month=10, day=31),
    "thanksgiving": relativedelta(month=11, weekday=TH(4)),
    "christmas eve": relativedelta(month=12, day=24),
    "xmas eve": relativedelta(month=12, day=24),
    "christmas": relativedelta(month=12, day=25),
    "xmas": relativedelta(month=12, day=25),
    "boxing day": relativedelta(month=12, day=26),
}
_FROM_EASTER = {
    "good friday": relativedelta(days=-2),
    "easter monday": relativedelta(days=1),
    "easter sunday": relativedelta(),
    "easter": relativedelta(),
}

NAMES = "|".join([*_FROM_NEW_YEAR, *_FROM_EASTER]).replace("years", "year['’]?s")
"""As a pattern."""


def next_one(name: str, today: date) -> date:
    name = name.replace("'", "").replace("’", "")
    days = (
        easter(year) + _FROM_EASTER[name] if name in _FROM_EASTER else date(year, 1, 1) + _FROM_NEW_YEAR[name]
        for year in (today.year, today.year + 1)
    )
    return next(day for day in days if day >= today)
