"""Words as the keyword index holds them, in any script."""

import functools
import re
import unicodedata
from importlib.resources import files

MAX_TERMS = 48

_STOPWORDS, _PLEASANTRIES = (
    frozenset(files(__package__).joinpath(name).read_text(encoding="utf-8").split())
    for name in ("stopwords.txt", "pleasantries.txt")
)
_CHINESE_STOPWORDS = re.compile("什么|怎么样|怎么|哪里|哪儿|时候|多少|记得|[的了吗呢吧啊是在我你谁哪]")
_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\u0e00-\u0e7f"
"""Chinese, Japanese and Thai put no space between words, and Korean none before its particles."""
_TAKES_PREFIXES = "\u05d0-\u05ea\u0620-\u064a"
"""Hebrew and Arabic join words such as "and" and "the" to the next."""
_SPACED_LETTER = rf"[^\W_{_UNSPACED}]"
_WORD = re.compile(rf"([{_UNSPACED}]+)|(?:{_SPACED_LETTER}|[\u0900-\u0dff])+")
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u064b-\u065f]")
"""Accents, and Hebrew and Arabic vowel points."""
_HEBREW_PREFIXES = "ובהלמשכ"


def indexed(text: str) -> str:
    forms = (form for word in spelled(text) for form in _forms(word))
    # Chinese characters are also indexed singly, so that a one-character word can be found.
    return " ".join([*forms, *re.findall("[\u3400-\u4dbf\u4e00-\u9fff]", text)])


def terms(query: str) -> list[tuple[str, ...]]:
    """Each word of the query that is worth searching for, as the forms that it may take.

    Only the longest words of a long query are kept, since they tend to be the rarest.
    """
    words = dict.fromkeys(
        word for word in spelled(_CHINESE_STOPWORDS.sub(" ", query)) if word not in _STOPWORDS
    )
    return [_forms(word) for word in sorted(words, key=len, reverse=True)[:MAX_TERMS]]


def is_small_talk(text: str) -> bool:
    """Whether the text is only greetings, thanks and reactions, with no subject of its own."""
    # Letters are drawn out for feeling, as in "sooo" and "hmmm".
    words = (re.sub(r"(.)\1{2,}", r"\1", word) for word in spelled(text))
    return all(word in _STOPWORDS or word in _PLEASANTRIES for word in words)


def overlap(first: str, second: str) -> float:
    """The share of two texts' words that they have in common."""
    one, other = content_words(first), content_words(second)
    return len(one & other) / len(one | other) if one or other else float(first == second)


def content_words(text: str) -> set[str]:
    return {forms[-1] for forms in map(_forms, spelled(text))} - _STOPWORDS


def holds(text: str, phrase: str) -> bool:
    """Whether the text has the phrase's whole words in a row, whatever the case, accents and punctuation.

    "Ann" is in "Ann's", and not in "annual". "Dr Quillon" is in "Dr. Quillon".
    """
    return bool(_pattern_for(phrase).search(_bare(text)))


@functools.lru_cache(maxsize=8)
def _pattern_for(phrase: str) -> re.Pattern[str]:
    words = [match[0] for match in _WORD.finditer(_bare(phrase))]
    if not words:  # It is all symbols, such as an emoji.
        return re.compile(re.escape(_bare(phrase)) or "(?!)")
    # A number is the same with or without its spaces and dashes.
    pieces = ("[ -]?".join(word) if word.isdigit() else re.escape(word) for word in words)
    first, last = words[0][0], words[-1][-1]
    start = "" if re.match(f"[{_UNSPACED}{_TAKES_PREFIXES}]", first) else f"(?<!{_SPACED_LETTER})"
    end = "" if re.match(f"[{_UNSPACED}]", last) else rf"(?!{_SPACED_LETTER}|['’]t\b)"
    return re.compile(start + r"[\W_]*".join(pieces) + end)


def _bare(text: str) -> str:
    """In lower case and without accents."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize(
        "NFC", _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    )


def spelled(text: str) -> list[str]:
    """The text's words, in lower case and without accents.

    In a script that has no spaces, each pair of neighbouring characters counts as a word.
    """
    words: list[str] = []
    for match in _WORD.finditer(_bare(text)):
        run = match[1]
        words += [run[n : n + 2] for n in range(max(len(run) - 1, 1))] if run else [match[0]]
    return words


def _forms(word: str) -> tuple[str, ...]:
    """The word, then the word without each Hebrew prefix, such as those for "and", "in" and "the"."""
    forms = [word]
    while len(forms) <= 3 and len(forms[-1]) > 3 and forms[-1][0] in _HEBREW_PREFIXES:
        forms.append(forms[-1][1:])
    return tuple(forms)
