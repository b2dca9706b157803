"""A message's surface features: the signs of emotion in its words, punctuation and capitals."""

import functools
import math
import re
import tomllib
from importlib.resources import files

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

_MAX_CHARACTERS = 600
"""A longer text is cut to this. VADER's time is quadratic, and a long paste is seldom about its sender."""
_vader = functools.cache(SentimentIntensityAnalyzer)


@functools.cache
def _cues(file_name: str) -> list[re.Pattern[str]]:
    lists = tomllib.loads(files(__package__).joinpath(file_name).read_text(encoding="utf-8"))
    return [re.compile(rf"(?<!\w)(?:{words})", re.IGNORECASE) for words in lists.values()]


def cue_features(text: str, file_name: str) -> list[float]:
    """For each list of words in a file of cues, from 0 if the text has none of them to 1 for two or more."""
    return [math.sqrt(min(len(cue.findall(shortened(text))), 2) / 2) for cue in _cues(file_name)]


def sentiment(text: str) -> dict[str, float]:
    return dict(_vader().polarity_scores(text))


def shortened(text: str) -> str:
    half = _MAX_CHARACTERS // 2
    return text if len(text) <= _MAX_CHARACTERS else f"{text[:half]} {text[-half:]}"


def features(text: str) -> list[float]:
    text = shortened(text)
    scores, words = sentiment(text), text.split()
    shouted = sum(word.isupper() and len(word) > 2 for word in words)
    return [
        scores["compound"],
        abs(scores["compound"]),
        scores["pos"],
        scores["neg"],
        math.sqrt(min(text.count("!"), 4) / 4),
        float("?" in text),
        math.sqrt(shouted / max(len(words), 1)),
        float(bool(re.search(r"([a-z])\1\1", text))),
        math.log1p(min(len(words), 60)) / 4,
        *cue_features(text, "cues.toml"),
    ]
