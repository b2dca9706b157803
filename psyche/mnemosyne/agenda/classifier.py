"""Whether a clause tells of something coming, by a linear model of its words. It needs no embedder, so it
works from the first message. `scripts/fit_events.py` fits it.
"""

import functools
import json
import math
import re
from datetime import datetime, timedelta
from importlib.resources import files
from itertools import pairwise
from typing import Literal, get_args

from psyche.dates.clock_times import ClockTime
from psyche.dates.days import Days
from psyche.dates.reading import Lasting, Phrase, phrases_in
from psyche.mnemosyne.agenda.clauses import with_dates_as

Label = Literal["event", "none", "cancelled"]
LABELS: tuple[Label, ...] = get_args(Label)
WEIGHTS = files(__package__).joinpath("weights.json")
BIAS = ""
"""The key of the weights that every clause gets."""

_STEM_LETTERS = 6
_WORDS_AFTER, _LEAST_WORDS = 1, 4


def chances(text: str, said_at: datetime) -> dict[Label, float]:
    weights, found = _weights(), terms(text, said_at)
    known = [weights[term] for term in sorted(found) if term in weights]
    odds = [
        math.exp(bias + sum(row[place] for row in known) / math.sqrt(len(found)))
        for place, bias in enumerate(weights[BIAS])
    ]
    return {label: one / sum(odds) for label, one in zip(LABELS, odds, strict=True)}


def terms(text: str, said_at: datetime) -> set[str]:
    """Stems, endings and neighbouring pairs. A date counts only by its kind."""
    phrases = phrases_in(text, said_at)
    marked = with_dates_as(text.lower(), phrases, [f" {_kind(phrase, said_at)} " for phrase in phrases])
    words = re.findall(r"\w+|\?", re.sub("['’]", "", marked))
    dated = [place for place, word in enumerate(words) if word.isupper()]
    if dated and dated[0] > 0:  # People run on after a date, with words that say nothing of it.
        words = [*words[: max(dated[-1] + 1 + _WORDS_AFTER, _LEAST_WORDS)], *(["?"] if "?" in words else [])]
    stems = ["START", *(word[:_STEM_LETTERS] for word in words)]
    endings = {f"-{ending}" for ending in ("ed", "ing") for word in words if word.endswith(ending)}
    return {*stems, *endings, *(f"{first} {second}" for first, second in pairwise([*stems, "END"]))}


def _kind(phrase: Phrase, said_at: datetime) -> str:
    match phrase.meaning:
        case Days(first=first, vague=vague, relative=relative):
            ahead = first - said_at.astimezone().date()
            if ahead < timedelta(0):
                return "PAST"
            if vague or relative:
                return "VAGUE" if vague else "AHEAD"
            return "TODAY" if not ahead else "DAY" if ahead <= timedelta(7) else "DATE"
        case ClockTime():
            return "TIME"
        case Lasting():
            return "LENGTH"
        case timedelta():
            return "SOON"
        case None:
            return "DAY"
    return "REPEAT"


@functools.cache
def _weights() -> dict[str, list[float]]:
    weights: dict[str, list[float]] = json.loads(WEIGHTS.read_bytes())
    return weights
