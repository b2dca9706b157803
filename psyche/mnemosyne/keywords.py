"""The words of a query that are worth searching for."""

import re
from importlib.resources import files

MAX_TERMS = 32

_STOPWORDS = frozenset(files(__package__).joinpath("stopwords.txt").read_text(encoding="utf-8").split())


def terms(query: str) -> list[str]:
    """Of a long query, the longest words, which tend to be the rarest."""
    words = dict.fromkeys(word for word in re.findall(r"[^\W_]+", query.lower()) if word not in _STOPWORDS)
    return sorted(words, key=len, reverse=True)[:MAX_TERMS]
