"""A message's surface features: the signs of emotion in its words, punctuation and capitals."""

import functools
import math
import re
import tomllib
from importlib.resources import files

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

_MAX_CHARACTERS = 600
"""A longer text is cut to this. VADER's time is quadratic, and a long paste is seldom about its sender."""
_CUES = [
    re.compile(rf"(?<!\w)(?:{words})", re.IGNORECASE)
    for words in tomllib.loads(files(__package__).joinpath("cues.toml").read_text(encoding="utf-8")).values()
]
_vader = functools.cache(SentimentIntensityAnalyzer)


def sentiment(text: str) -> dict[str, float]:
    return dict(_vader().polarity_scores(text))


def features(text: str) -> list[float]:
    if len(text) > _MAX_CHARACTERS:
        text = f"{text[: _MAX_CHARACTERS // 2]} {text[-_MAX_CHARACTERS // 2 :]}"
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
        *(math.sqrt(min(len(cue.findall(text)), 2) / 2) for cue in _CUES),
    ]
