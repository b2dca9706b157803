"""What a conversation is about, by the words in `subjects.toml`, where the model is too weak to say."""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import cast

from psyche.mnemosyne import keywords
from psyche.mnemosyne.english.words import stem
from psyche.types.knowledge import Category

_TABLE = tomllib.loads(files(__package__).joinpath("subjects.toml").read_text(encoding="utf-8"))
_NAMES = {
    word + plural for words in _TABLE["names"].values() for word in words.split() for plural in ("", "s")
}
_CATEGORIES = {
    stem(word): cast(Category, category)
    for groups in (_TABLE["names"], _TABLE["hints"])
    for category, words in groups.items()
    for word in words.split()
}
MEANINGS: dict[Category, str] = _TABLE["meanings"]
_WORDS_WEIGHT = 0.3
_NOUN = re.compile(
    r"\b(?:my|our|the|an?) ([a-z]{3,})\b(?= (?:is|was|and|in|on|for|to|at|with|has)\b|[,.!?]|$)"
)
_WORD = re.compile(r"[^\W\d_]+")


def spelled(text: str) -> set[str]:
    """The stems of all its words."""
    return set(map(stem, _WORD.findall(text)))


def main_subjects(texts: Sequence[str], leanings: Mapping[Category, float]) -> list[tuple[str, Category]]:
    """Those of the likeliest category come first. `leanings` are cosines with `MEANINGS`, or empty."""
    spellings: dict[str, str] = {}
    counts = Counter[str]()
    text = "\n".join(texts).lower()
    for word in _WORD.findall(text):
        if (root := stem(word)) in _CATEGORIES:
            counts[root] += 1
            if word in _NAMES:
                spellings.setdefault(root, word)
    weights = defaultdict(float, leanings)
    for root, count in counts.items():
        weights[_CATEGORIES[root]] += _WORDS_WEIGHT * count / (1 + counts.total())
    ordered = sorted(spellings, key=lambda root: (weights[_CATEGORIES[root]], counts[root]), reverse=True)
    found = [(spellings[root], _CATEGORIES[root]) for root in ordered]
    main = max(leanings, key=weights.__getitem__, default=None)
    if main and not (
        found and found[0][1] == main
    ):  # No listed word names it, so one of the user's nouns does.
        nouns = [
            noun for noun in _NOUN.findall(text) if stem(noun) not in _CATEGORIES and keywords.terms(noun)
        ]
        found[:0] = [
            (noun, main) for noun in sorted(nouns, key=lambda noun: (text.count(noun), len(noun)))[-1:]
        ]
    return found
