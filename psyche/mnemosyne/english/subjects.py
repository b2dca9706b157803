"""What a conversation is about, by the words in `subjects.toml`."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import cast

from psyche.knowledge import Category
from psyche.mnemosyne.english.patterns import table
from psyche.mnemosyne.english.words import stem

_TABLE = table("subjects")
_NAMES = {
    word + plural for words in _TABLE["names"].values() for word in words.split() for plural in ("", "s")
}
_CATEGORIES = {
    stem(word): cast(Category, category)
    for groups in _TABLE.values()
    for category, words in groups.items()
    for word in words.split()
}
_WORD = re.compile(r"[^\W\d_]+")


def spelled(text: str) -> set[str]:
    """The stems of all its words."""
    return set(map(stem, _WORD.findall(text)))


def category_of(text: str) -> Category | None:
    return next((_CATEGORIES[root] for root in map(stem, _WORD.findall(text)) if root in _CATEGORIES), None)


def main_subjects(texts: Sequence[str]) -> list[tuple[str, Category]]:
    """Those of the category that is spoken of most come first."""
    spellings: dict[str, str] = {}
    counts = Counter[str]()
    for text in texts:
        for word in _WORD.findall(text.lower()):
            if (root := stem(word)) in _CATEGORIES:
                counts[root] += 1
                if word in _NAMES:
                    spellings.setdefault(root, word)
    weights = Counter[Category]()
    for root, count in counts.items():
        weights[_CATEGORIES[root]] += count
    ordered = sorted(spellings, key=lambda root: (weights[_CATEGORIES[root]], counts[root]), reverse=True)
    return [(spellings[root], _CATEGORIES[root]) for root in ordered]
