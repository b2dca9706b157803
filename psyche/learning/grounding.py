"""Checks on a model's words that need no model: where they came from, and whether they hold a secret."""

import re

from psyche.mnemosyne import keywords
from psyche.mnemosyne.english.words import stem

_ROOT_LETTERS = 4
"""Two words with this many first letters in common count as one, which allows for inflection."""
_NUMBER = re.compile(r"\d+")
_SMALL_NUMBERS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen twenty"""
_CAPITALISED = re.compile(r"(?<=[^.!?\s]\s)[A-ZÀ-ÞА-Я][^\W\d_]+")
"""Anywhere but at the start of a sentence."""
_NAMES_A_SECRET = re.compile(
    r"(?i)\b(pass(word|wort|code|phrase)|contraseña|mot de passe|senha|пароль|pin( number| code)?|cvv"
    r"|(api|secret|private) key|access token|(card|account|social security|passport) number)\b"
    r"\W*(?:\w+\s+){0,3}?(is|ist|es|est|é|[:=]|\S*\d)"
)
_LOOKS_SECRET = re.compile(
    r"(?:\d[ -]?){13,}|\b\d{3}-\d\d-\d{4}\b|(?<!\S)(?=\S*\d)(?=\S*[A-Z])(?=\S*[a-z])[!-~]{9,}"
)
"""A card number, a US social security number, or a long run of digits with letters of both cases."""


def holds_secret(text: str) -> bool:
    return bool(_NAMES_A_SECRET.search(text) or _LOOKS_SECRET.search(text))


def roots(text: str) -> set[str]:
    """The roots of the words that carry a text's meaning."""
    return {_root(forms[-1]) for forms in keywords.terms(text)}


def share_said(text: str, source: str) -> float:
    """The share of a text's meaningful words that the source has."""
    own = roots(text)
    return len(own & _all_roots(source)) / len(own) if own else 0.0


def has_names_and_numbers(source: str, text: str) -> bool:
    """Whether every name and number in a text is in the source."""
    names = {_root(word) for name in _CAPITALISED.findall(text) for word in keywords.spelled(name)}
    return names <= _all_roots(source) and _numbers(text, spelt=False) <= _numbers(source, spelt=True)


def _all_roots(text: str) -> set[str]:
    return set(map(_root, keywords.indexed(text).split()))


def _root(word: str) -> str:
    return stem(word)[:_ROOT_LETTERS]


def _numbers(text: str, *, spelt: bool) -> set[str]:
    """With `spelt`, small numbers that are written as English words count too."""
    words = keywords.spelled(text) if spelt else []
    small = {str(number) for number, word in enumerate(_SMALL_NUMBERS.split()) if word in words}
    return {*_NUMBER.findall(re.sub(r"(?<=\d)[,.](?=\d{3})", "", text)), *small}
