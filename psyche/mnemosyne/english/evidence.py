"""The parts of a message in which the user speaks for themselves, and means it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from psyche.mnemosyne.english.patterns import pattern, table

MAX_CHARACTERS = 4000
"""A longer message is taken to be a document."""
LONGEST_SENTENCE = 400
_RETRACTION_CHARACTERS = 40


_CUES = table("evidence")
_CUE = {name: pattern(source, _CUES["parts"]) for name, source in _CUES.items() if name != "parts"}
_SET_OFF = re.compile(r"```.*?(?:```|\Z)|^[ \t]*>[^\n]*|^(?: {4}|\t)[^\n]*", re.DOTALL | re.MULTILINE)
_QUOTATION = re.compile(
    r"""["“„](?:[^"“”\s]+\s+){2,}[^"“”]*(?:["”“]|\Z)|(?<!\w)['‘](?:\S+\s+){2,}?\S*?['’](?!\w)"""
)
_SENTENCE = re.compile(
    r"\S.*?(?:(?<!\bDr)(?<!\bMr)(?<!\bMs)(?<!\bMrs)(?<!\bSt)(?<!\be\.g)[.!?]+(?=\s|\Z)|$)", re.MULTILINE
)


@dataclass(frozen=True)
class Statement:
    """A sentence, or the part of one that comes before a question or a supposition."""

    text: str
    start: int
    stop: int


def statements(text: str, earlier: Sequence[str] = (), pasted: Sequence[range] = ()) -> list[Statement]:
    """`earlier` is what the user said before it in the episode, which may have begun a role-play."""
    if len(text) > MAX_CHARACTERS or (earlier and _CUE["announces"].search(earlier[-1][-200:])):
        return []
    start = 0
    if _playing(earlier):
        if not (ending := _CUE["play_ends"].search(text)):
            return []
        start = ending.end()
    foreign = [*pasted, *(range(*m.span()) for p in (_SET_OFF, _QUOTATION) for m in p.finditer(text))]
    handover = _CUE["hands_over"].search(text, start)
    found: list[Statement] = []
    for sentence in _SENTENCE.finditer(text):
        if handover and sentence.end() > handover.start():
            break
        if _CUE["takes_back"].search(sentence[0]):
            del found[-1:]
        elif sentence.end() > start and not any(
            span.start < sentence.end() and sentence.start() < span.stop for span in foreign
        ):
            found += sorted(_asserted(sentence[0].rstrip(), sentence.start()), key=lambda one: one.start)
    return found


def takes_back(text: str) -> bool:
    """Whether a message does nothing but unsay the one before."""
    return len(text) <= _RETRACTION_CHARACTERS and bool(_CUE["takes_back"].search(text))


def _playing(earlier: Sequence[str]) -> bool:
    for text in reversed(earlier):
        if _CUE["play_ends"].search(text[:MAX_CHARACTERS]):
            return False
        if _CUE["play_begins"].search(text[:MAX_CHARACTERS]):
            return True
    return False


def _asserted(sentence: str, start: int) -> Iterator[Statement]:
    if _CUE["attributed"].search(sentence):
        return
    if reminder := _CUE["reminder"].match(sentence):
        sentence, start = sentence[reminder.end() :].rstrip("?"), start + reminder.end()
    sentence = _CUE["rhetorical"].sub("", sentence)
    if question := _CUE["question"].search(sentence):
        sentence = sentence[: question.start()]
    elif sentence.endswith("?"):
        sentence = lead[1] if (lead := _CUE["before_question"].match(sentence)) else ""
    if supposing := _CUE["supposing"].search(sentence):
        lead = _CUE["before_supposing"].match(sentence[: supposing.start()])
        if rest := _CUE["after_supposing"].search(sentence, supposing.end()):
            yield from _asserted(sentence[rest.end() :], start + rest.end())
        sentence = lead[1].rstrip(", ") if lead else ""
    if 0 < len(sentence) <= LONGEST_SENTENCE:
        yield Statement(sentence, start, start + len(sentence))
